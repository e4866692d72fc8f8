heddle_part(campaign COLD FOLDERS commands scenarios
  USES heddle_checker heddle_litmus heddle_model heddle_probe heddle_report heddle_traces
       heddle_watch_driver heddle_cuda heddle_mpi heddle_threads heddle_verbs rapidcheck
       spdlog::spdlog Threads::Threads)
add_subdirectory(nightly)
