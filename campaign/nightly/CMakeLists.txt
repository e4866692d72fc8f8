heddle_part(nightly USES heddle_campaign heddle_report tomlplusplus::tomlplusplus Threads::Threads)
