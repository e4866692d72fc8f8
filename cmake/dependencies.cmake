find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context OPTIONAL_COMPONENTS stacktrace_backtrace)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
find_package(rapidcheck REQUIRED)

if(HEDDLE_WITH_MPI)
  find_package(MPI COMPONENTS C)
endif()

# In the cache, so that heddle_add_protocols finds it from any project.
set(HEDDLE_NVCC "" CACHE INTERNAL "")
if(HEDDLE_WITH_CUDA)
  # For the runtime's cudaLibraryLoadData.
  find_package(CUDAToolkit 12.8)
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(HEDDLE_NVCC ${CUDAToolkit_NVCC_EXECUTABLE} CACHE INTERNAL "")
  endif()
endif()
