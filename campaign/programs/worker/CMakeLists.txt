# A program's hooks load one of these. They show few symbols, so none of their code is taken for the
# program's.
add_library(heddle_take_over OBJECT take_over.cpp ../task.cpp)
target_link_libraries(heddle_take_over PUBLIC heddle_checker heddle_model heddle_native heddle_traces)
add_library(heddle-worker MODULE search.cpp stress.cpp ${heddle_SOURCE_DIR}/stress/program/rounds.cpp)
target_link_libraries(heddle-worker PRIVATE heddle_kernels)
set(workers heddle-worker)
if(TARGET heddle_mpi_standin)
  add_library(heddle-mpi-worker MODULE mpi_search.cpp)
  target_link_libraries(heddle-mpi-worker PRIVATE heddle_mpi_standin heddle_mpi_wrappers)
  list(APPEND workers heddle-mpi-worker)
endif()

foreach(target heddle_take_over ${workers})
  heddle_defaults(${target})
  heddle_use_precompiled(${target})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
endforeach()
foreach(worker ${workers})
  target_link_libraries(${worker} PRIVATE heddle_take_over)
  target_link_options(${worker} PRIVATE LINKER:--no-undefined
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  set_target_properties(${worker} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle
    INSTALL_RPATH_USE_LINK_PATH ON)
endforeach()
