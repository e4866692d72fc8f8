# Programs that were not written for heddle. The Fortran ones are built by the tests that run them.
foreach(name calls counted_sleeps endings two_word_list recorded_counter)
  add_executable(program-${name} ${name}.c)
  target_compile_options(program-${name} PRIVATE -O0 -g -Wall -Wextra)
  target_link_libraries(program-${name} PRIVATE MPI::MPI_C)
endforeach()
set_target_properties(program-counted_sleeps PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(program-recorded_counter PRIVATE heddle::record)

add_library(wrong-band MODULE wrong_band.c)
target_link_libraries(wrong-band PRIVATE MPI::MPI_C)
set_target_properties(wrong-band PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# heddle compiles these when it is run on them. This target only gives clang-tidy their flags.
file(GLOB mpi_programs CONFIGURE_DEPENDS ../frontends/mpi/*.c ../frontends/mpi/*.cpp)
add_library(heddle-mpi-programs OBJECT EXCLUDE_FROM_ALL ${mpi_programs}
  ${heddle_SOURCE_DIR}/examples/counter.c ${heddle_SOURCE_DIR}/bench/programs/stencil.c)
target_link_libraries(heddle-mpi-programs PRIVATE MPI::MPI_C heddle_api)
target_compile_definitions(heddle-mpi-programs PRIVATE OMPI_SKIP_MPICXX)
