heddle_part(host USES heddle_core heddle_journal spdlog::spdlog Threads::Threads atomic)
