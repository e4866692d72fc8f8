heddle_part(campaign COLD FOLDERS advice commands programs scenarios
  USES heddle_checker heddle_litmus heddle_model heddle_mpi_journals heddle_native heddle_probe heddle_report heddle_traces
       heddle_watch_driver heddle_cuda heddle_mpi heddle_threads heddle_verbs rapidcheck
       spdlog::spdlog Threads::Threads)
add_subdirectory(nightly)

if(HEDDLE_RUNS_PROGRAMS)
  add_subdirectory(programs/worker)
  target_link_libraries(heddle_campaign PUBLIC heddle_threaded)
  target_compile_definitions(heddle_campaign PRIVATE HEDDLE_RUNS_PROGRAMS)
endif()
