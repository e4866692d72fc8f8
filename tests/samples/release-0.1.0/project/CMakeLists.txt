# A project of one's own. It uses an installed heddle, or with -DHEDDLE_GIT_URL=..., fetches it.
cmake_minimum_required(VERSION 3.22)
project(my-protocols LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()

if(HEDDLE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(heddle GIT_REPOSITORY ${HEDDLE_GIT_URL} GIT_TAG origin/HEAD)
  FetchContent_MakeAvailable(heddle)
elseif(NOT TARGET heddle::main)
  find_package(heddle REQUIRED)
endif()

# Once, as objects, for both programs below. For the first alone, leave out OBJECT.
heddle_add_protocols(my-protocols OBJECT SOURCES mcs_lock.cpp hash_map.cpp GPU_SOURCES queue.cpp)

add_executable(my-heddle)
target_link_libraries(my-heddle PRIVATE my-protocols heddle::main)

find_package(GTest)
if(GTest_FOUND)
  enable_testing()
  add_executable(my-tests protocols_test.cpp)
  target_link_libraries(my-tests PRIVATE my-protocols heddle::testing GTest::gtest_main)
  add_test(NAME my-tests COMMAND my-tests)
endif()
