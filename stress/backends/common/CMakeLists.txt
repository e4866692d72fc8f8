heddle_part(common USES heddle_runtime heddle_journal spdlog::spdlog Threads::Threads atomic)
