heddle_part(campaign USES heddle_checker heddle_traces rapidcheck spdlog::spdlog Threads::Threads)
