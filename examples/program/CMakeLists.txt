# An ordinary project, which knows nothing of heddle. docs/guides/cpp.md says how to explore it.
cmake_minimum_required(VERSION 3.22)
project(spin_lock CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(GTest REQUIRED)

add_library(spin_lock SHARED spin_lock.cpp)
add_executable(spin_lock_test spin_lock_test.cpp)
target_link_libraries(spin_lock_test PRIVATE spin_lock GTest::gtest_main)
