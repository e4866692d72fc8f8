# A program's hooks load it. It shows one symbol, so none of its code is taken for the program's.
add_library(heddle-worker MODULE search.cpp stress.cpp take_over.cpp ../task.cpp
  ${heddle_SOURCE_DIR}/stress/program/rounds.cpp)
heddle_defaults(heddle-worker)
heddle_use_precompiled(heddle-worker)
target_compile_options(heddle-worker PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:-O1>)
target_link_libraries(heddle-worker PRIVATE heddle_checker heddle_model heddle_threaded heddle_traces)
target_link_options(heddle-worker PRIVATE LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(heddle-worker PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${heddle_BINARY_DIR}/lib/heddle
  INSTALL_RPATH_USE_LINK_PATH ON UNITY_BUILD ${HEDDLE_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
