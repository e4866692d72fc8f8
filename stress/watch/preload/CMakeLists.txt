# Two libraries, so that --set heap=off leaves the allocator wholly alone. They bring their own C++
# runtime, since the program may have another.
if(NOT (HEDDLE_WITH_MPI AND MPI_C_FOUND))
  return()
endif()

add_library(heddle-watch MODULE endings.cpp lifetime.cpp memory.cpp observer.cpp rank.cpp shortages.cpp)
target_link_libraries(heddle-watch PRIVATE heddle_journal heddle_mpi_wrappers)

configure_file(start-rank ${heddle_BINARY_DIR}/lib/heddle/start-rank COPYONLY)

add_library(heddle-heap MODULE heap.cpp)
target_compile_options(heddle-heap PRIVATE -fno-builtin)

foreach(library heddle-watch heddle-heap)
  heddle_defaults(${library})
  target_include_directories(${library} PRIVATE ${heddle_SOURCE_DIR})
  target_link_options(${library} PRIVATE -static-libstdc++
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${library} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle)
endforeach()
