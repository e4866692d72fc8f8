heddle_part(nightly USES heddle_report heddle_traces tomlplusplus::tomlplusplus Threads::Threads)
