heddle_part(watch_driver COLD USES heddle_runtime heddle_journal)

if(TARGET heddle-watch)
  add_dependencies(heddle_watch_driver heddle-watch heddle-heap)
endif()
target_compile_definitions(heddle_watch_driver PRIVATE
  HEDDLE_BUILT_LIBRARIES="${heddle_BINARY_DIR}/lib/heddle"
  HEDDLE_INSTALLED_LIBRARIES="${CMAKE_INSTALL_PREFIX}/lib/heddle")
