# The programs that the scripts here run. docs/reference/performance.md has their figures.
file(GLOB protocols CONFIGURE_DEPENDS protocols/*.cpp)
add_executable(heddle-bench ${protocols})
heddle_defaults(heddle-bench)
target_link_libraries(heddle-bench PRIVATE heddle::main)

if(HEDDLE_WITH_MPI AND MPI_C_FOUND)
  add_executable(bench-collectives collectives.c)
  target_link_libraries(bench-collectives PRIVATE MPI::MPI_C)

  add_executable(bench-recording recording.cpp)
  heddle_defaults(bench-recording)
  target_compile_definitions(bench-recording PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(bench-recording PRIVATE heddle_mpi heddle_threads)
endif()

find_path(RELACY_INCLUDE_DIR relacy/relacy.hpp)
if(RELACY_INCLUDE_DIR)
  add_executable(bench-relacy peers/relacy.cpp)
  set_target_properties(bench-relacy PROPERTIES CXX_STANDARD 14)
  # Its fibers switch stacks with longjmp, which a fortified libc refuses.
  target_compile_options(bench-relacy PRIVATE -U_FORTIFY_SOURCE)
  target_include_directories(bench-relacy SYSTEM PRIVATE ${RELACY_INCLUDE_DIR})
endif()

add_executable(bench-simdjson peers/simdjson.cpp)
heddle_defaults(bench-simdjson)
target_link_libraries(bench-simdjson PRIVATE simdjson::simdjson)
