#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/command_line.hpp"

int main(int argc, char** argv) {
  using namespace heddle::cli;
  const std::vector<std::string> words(argv + 1, argv + argc);
  // Known before the rest is parsed, so that a mistake there is JSON too.
  const auto own_end = std::ranges::find(words, "--");
  Output output{argv[0], std::find(words.begin(), own_end, "--json") != own_end};
  output.attempt([&] {
    const std::vector commands{
        list_command(),   explore_command(), stress_command(), check_command(),  show_command(),
        replay_command(), probe_command(),   doctor_command(), worker_command(),
    };
    const Request request = parse_command_line(commands, words);
    if (request.command == nullptr) return output.print("", request.answer);
    spdlog::set_default_logger(spdlog::stderr_logger_mt("heddle"));
    spdlog::set_level(request.arguments.has("--verbose") ? spdlog::level::debug
                                                         : spdlog::level::warn);
    request.command->run(request.arguments, output);
  });
  return output.exit_code();
}
