find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(simdjson REQUIRED)
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context OPTIONAL_COMPONENTS stacktrace_backtrace)
find_package(PkgConfig REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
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

if(HEDDLE_WITH_VERBS AND HEDDLE_WITH_MPI AND MPI_C_FOUND)
  # The first with ibv_query_gid_ex.
  pkg_check_modules(ibverbs QUIET IMPORTED_TARGET libibverbs>=1.11)
endif()
