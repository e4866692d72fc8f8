#include "cli/commands.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/command_line.hpp"

namespace heddle::cli {

std::vector<Command> commands() {
  return {
      list_command(),   explore_command(), stress_command(), check_command(),    show_command(),
      replay_command(), nightly_command(), watch_command(),  litmus_command(),   probe_command(),
      doctor_command(), worker_command(),  manual_command(), complete_command(),
  };
}

void execute(const std::vector<std::string>& words, Output& output) {
  output.attempt([&] {
    const auto table = commands();
    const Request request = parse_command_line(table, words);
    if (request.command == nullptr) return output.print("", request.answer);
    if (!spdlog::get("heddle")) spdlog::set_default_logger(spdlog::stderr_logger_mt("heddle"));
    spdlog::set_level(request.arguments.has("--verbose") ? spdlog::level::debug
                                                         : spdlog::level::warn);
    request.command->run(request.arguments, output);
  });
}

int run_program(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  // Known before the rest is parsed, so that a mistake there is JSON too.
  const auto own_end = std::ranges::find(words, "--");
  Output output{argv[0], std::find(words.begin(), own_end, "--json") != own_end};
  execute(words, output);
  return output.exit_code();
}

}  // namespace heddle::cli
