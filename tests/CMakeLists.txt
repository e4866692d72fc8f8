find_package(GTest REQUIRED)
include(GoogleTest)

# A user's binary: heddle's command line, with protocols that misbehave in every way.
file(GLOB fixtures CONFIGURE_DEPENDS fixtures/*.cpp)
add_executable(heddle-fixtures ${fixtures} $<TARGET_OBJECTS:heddle_protocols>)
heddle_defaults(heddle-fixtures)
heddle_use_precompiled(heddle-fixtures)
target_link_libraries(heddle-fixtures PRIVATE heddle::main)

# Another, built as a user's is for a GPU.
heddle_add_protocols(heddle-gpu-fixtures GPU_SOURCES fixtures/gpu/every_step.cpp fixtures/gpu/groups.cpp)
heddle_defaults(heddle-gpu-fixtures)

add_library(stall MODULE support/stall.c)
target_link_libraries(stall PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(stall PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

if(TARGET heddle-watch)
  add_subdirectory(programs)
endif()

# The parts, in one process.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp model/*.cpp)
list(REMOVE_DUPLICATES sources)
list(FILTER sources EXCLUDE REGEX /tests/samples/)
add_executable(heddle-tests ${sources} $<TARGET_OBJECTS:heddle_protocols>)
heddle_defaults(heddle-tests)
heddle_use_precompiled(heddle-tests)
target_compile_definitions(heddle-tests PRIVATE HEDDLE_SOURCE_DIR="${heddle_SOURCE_DIR}")
target_link_libraries(heddle-tests PRIVATE
  heddle_campaign heddle_report GTest::gmock_main)
gtest_discover_tests(heddle-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)

# The commands, as a user types them. Each function of each file is one test.
find_program(HEDDLE_PYTHON python3 HINTS /usr/bin REQUIRED DOC "With pytest and jsonschema")
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(script IN LISTS scripts)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} definitions REGEX "^def test_")
  string(REGEX MATCHALL "test_[a-z0-9_]+" functions "${definitions}")
  string(REGEX REPLACE "_test.py$" "" suite ${script})
  foreach(function IN LISTS functions)
    add_test(NAME ${suite}.${function} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
      COMMAND ${HEDDLE_PYTHON} -B -m pytest -q -p no:cacheprovider ${script}::${function})
    set_tests_properties(${suite}.${function} PROPERTIES TIMEOUT 600
      SKIP_REGULAR_EXPRESSION "(^|\n)[0-9]+ skipped in "
      ENVIRONMENT "HEDDLE_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};HEDDLE_CORPUS_DIR=${HEDDLE_CORPUS_DIR}")
  endforeach()
endforeach()

# scripts/fuzz builds it with clang. This target only gives clang-tidy its flags.
add_library(heddle-fuzz OBJECT EXCLUDE_FROM_ALL fuzz/reading.cpp)
target_link_libraries(heddle-fuzz PRIVATE heddle_traces)

# The tests have heddle compile these. This target only gives clang-tidy their flags.
file(GLOB_RECURSE programs CONFIGURE_DEPENDS frontends/threads/*.c frontends/threads/*.cpp)
add_library(heddle-explored OBJECT EXCLUDE_FROM_ALL ${programs})
target_link_libraries(heddle-explored PRIVATE heddle_api)
