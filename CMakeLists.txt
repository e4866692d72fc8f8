cmake_minimum_required(VERSION 3.22)
project(heddle VERSION 0.1.0 LANGUAGES C CXX)

option(HEDDLE_WITH_MPI "Build the mpi backend, if MPI is found" ON)
option(HEDDLE_WITH_CUDA "Build the cuda backend, if nvcc is found" ON)
option(HEDDLE_WITH_VERBS "Build the verbs backend, if libibverbs and MPI are found" ON)
option(HEDDLE_BUILD_TESTS "Build the tests" OFF)
option(HEDDLE_BUILD_BENCH "Build the benchmarks" OFF)
option(HEDDLE_UNITY_BUILD "Compile the sources of each library as one, which is faster from cold" ON)
option(HEDDLE_WERROR "Treat compiler warnings as errors" OFF)
set(HEDDLE_CUDA_ARCHITECTURES "75;90" CACHE STRING "GPUs that get machine code; others get PTX")
set(HEDDLE_CORPUS_DIR "" CACHE PATH "Public histories and litmus tests; tests skip without it")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Running a program as it stands takes a few instructions of one processor, and no sanitizer of heddle's own.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_CXX_FLAGS_RELWITHDEBINFO MATCHES -fsanitize)
  set(HEDDLE_RUNS_PROGRAMS ON)
endif()

include(cmake/dependencies.cmake)
include(cmake/parts.cmake)
include(cmake/protocols.cmake)

foreach(folder base core runtime protocols frontends traces checker model stress report campaign cli)
  add_subdirectory(${folder})
endforeach()

# GCC lets inlining grow a large unit by 40%. A unity build uses that up before it comes to the
# loops over a history's operations, which then take a tenth more instructions.
if(HEDDLE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  foreach(part traces checker)
    target_compile_options(heddle_${part} PRIVATE --param=inline-unit-growth=100)
  endforeach()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
else()
  set_target_properties(heddle heddle_protocols PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
if(HEDDLE_BUILD_BENCH)
  add_subdirectory(bench)
endif()
