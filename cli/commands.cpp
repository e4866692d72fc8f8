#include "cli/commands.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "campaign/programs/protocol_source.hpp"
#include "cli/command_line.hpp"
#include "cli/interrupts.hpp"
#include "cli/process_state.hpp"

namespace heddle::cli {

std::vector<Command> commands() {
  return {
      list_command(),   explore_command(),  stress_command(), weaken_command(), repair_command(),
      build_command(),  check_command(),    show_command(),   replay_command(), nightly_command(),
      watch_command(),  litmus_command(),   probe_command(),  doctor_command(), worker_command(),
      manual_command(), complete_command(),
  };
}

void set_up(const Command& command, const Arguments& arguments) {
  prepare_process();
  if (!spdlog::get("heddle")) spdlog::set_default_logger(spdlog::stderr_logger_mt("heddle"));
  spdlog::set_level(arguments.has("--verbose") ? spdlog::level::debug : spdlog::level::warn);
  if (command.can_stop) catch_interrupts();
}

int run_program(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  // Known before the rest is parsed, so that a mistake there is JSON too.
  const auto own_end = std::ranges::find(words, "--");
  const bool as_json = std::find(words.begin(), own_end, "--json") != own_end;
  own_process(as_json);
  Output output{programs::own_name(), as_json};
  output.attempt([&] {
    const auto table = commands();
    CommandLine line = parse_command_line(table, words);
    line.arguments.words = words;
    if (line.command == nullptr) return output.print("", line.answer);
    set_up(*line.command, line.arguments);
    programs::loaded_protocols();
    line.command->run(line.arguments, output);
  });
  return output.exit_code();
}

}  // namespace heddle::cli
