cmake_minimum_required(VERSION 3.22)
project(tutorial LANGUAGES CXX)
find_package(heddle REQUIRED)
heddle_add_protocols(my-heddle SOURCES stack.cpp)
