add_executable(heddle-example ticket_counter.cpp)
target_link_libraries(heddle-example PRIVATE heddle::main)
