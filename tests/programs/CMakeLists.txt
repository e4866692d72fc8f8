# Programs that were not written for heddle. The Fortran ones are built by the tests that run them.
foreach(name calls two_word_list recorded_counter)
  add_executable(program-${name} ${name}.c)
  target_compile_options(program-${name} PRIVATE -O0 -g -Wall -Wextra)
  target_link_libraries(program-${name} PRIVATE MPI::MPI_C)
endforeach()
target_link_libraries(program-recorded_counter PRIVATE heddle::record)
