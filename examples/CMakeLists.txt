heddle_add_protocols(heddle-example SOURCES ticket_counter.cpp tutorial/stack.cpp)
heddle_add_protocols(heddle-added-property OBJECT SOURCES added-property/quick_insert.cpp)
add_subdirectory(project)
