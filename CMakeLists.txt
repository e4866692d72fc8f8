cmake_minimum_required(VERSION 3.22)
project(heddle VERSION 0.1.0 LANGUAGES C CXX)

option(HEDDLE_WITH_MPI "Build the mpi backend, if MPI is found" ON)
option(HEDDLE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(HEDDLE_BUILD_BENCH "Build the benchmarks" OFF)
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)
set(HEDDLE_CORPUS_DIR "" CACHE PATH "Public histories and litmus tests; tests skip without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
include(cmake/parts.cmake)

foreach(folder core protocols traces checker model stress report cli)
  add_subdirectory(${folder})
endforeach()

if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(HEDDLE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
