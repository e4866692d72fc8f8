heddle_part(nightly USES heddle_campaign tomlplusplus::tomlplusplus Threads::Threads)
