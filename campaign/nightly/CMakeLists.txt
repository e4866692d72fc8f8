heddle_part(nightly COLD USES heddle_campaign tomlplusplus::tomlplusplus Threads::Threads)
