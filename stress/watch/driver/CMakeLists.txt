heddle_part(watch_driver USES heddle_runtime heddle_journal)

include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS} ${MPI_C_COMPILER_INCLUDE_DIRS})
if(TARGET heddle-watch)
  check_symbol_exists(OPEN_MPI mpi.h HEDDLE_HAS_OPEN_MPI)
  add_dependencies(heddle_watch_driver heddle-watch heddle-heap)
endif()
target_compile_definitions(heddle_watch_driver PRIVATE
  HEDDLE_HAS_OPEN_MPI=$<IF:$<BOOL:${HEDDLE_HAS_OPEN_MPI}>,true,false>
  HEDDLE_BUILT_LIBRARIES="${heddle_BINARY_DIR}/lib/heddle"
  HEDDLE_INSTALLED_LIBRARIES="${CMAKE_INSTALL_PREFIX}/lib/heddle")
