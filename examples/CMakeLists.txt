heddle_add_protocols(heddle-example SOURCES ticket_counter.cpp tutorial/stack.cpp)
add_subdirectory(project)
