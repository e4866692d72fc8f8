heddle_add_protocols(heddle-example SOURCES ticket_counter.cpp tutorial/stack.cpp)
heddle_add_protocols(heddle-added-property OBJECT SOURCES added-property/quick_insert.cpp)
add_subdirectory(project)

# The manual has heddle compile these. This target only gives clang-tidy their flags.
add_library(heddle-questions OBJECT EXCLUDE_FROM_ALL questions/published_range.cpp)
target_link_libraries(heddle-questions PRIVATE heddle::api)
if(TARGET MPI::MPI_C)
  target_sources(heddle-questions PRIVATE questions/one_word_list.c questions/two_word_list.c)
  target_link_libraries(heddle-questions PRIVATE MPI::MPI_C)
endif()
