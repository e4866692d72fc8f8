heddle_part(watch_driver COLD USES heddle_runtime heddle_journal)

if(TARGET heddle-watch)
  add_dependencies(heddle_watch_driver heddle-watch heddle-heap)
endif()
