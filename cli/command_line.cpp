#include "cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/build.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle::cli {
namespace {

constexpr const char* exit_codes =
    "Exit codes: 0 holds, 1 violated, 2 error, 3 inconclusive, 4 unavailable.";

std::string overview(std::span<const Command> commands) {
  std::string text =
      "heddle model-checks and stress-tests concurrent protocols.\n\n"
      "Usage: heddle COMMAND [ARGUMENTS]\n\n";
  for (const Command& command : commands) {
    if (command.summary.empty()) continue;
    text += fmt::format("  {:30}{}\n", command.name + ' ' + command.operands, command.summary);
  }
  return text + fmt::format("\n`heddle COMMAND --help` lists its flags.\n{}\n", exit_codes);
}

const Command& command_named(std::span<const Command> commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    if (!command.summary.empty()) names.push_back(command.name);
  }
  throw Error{unknown_name("command", name, names)};
}

void require_operands(const Command& command, const std::vector<std::string>& operands) {
  const auto& wanted = command.operands;
  if (operands.empty() && !wanted.empty() && !wanted.starts_with('[')) {
    throw Error{fmt::format("{0} needs more: heddle {0} {1}", command.name, wanted)};
  }
  const std::size_t most = wanted.empty() ? 0 : 1;
  if (operands.size() > most && wanted.find("...") == std::string::npos) {
    throw Error{fmt::format("'{}' is one word too many for heddle {} {}", abridged(operands[most]),
                            command.name, wanted)};
  }
}

// Values stay text here, since CLI11's own conversions take -1 and 010 for counts.
CommandLine parse(const Command& command, std::vector<std::string> words) {
  CommandLine line{&command};
  CLI::App app{command.summary, "heddle " + command.name};
  app.footer(exit_codes)->allow_extras();
  app.get_formatter()->label("Positionals", "Operands");
  app.get_formatter()->label("OPTIONS", "FLAGS");
  const auto flags = flags_of(command);
  for (const Flag& flag : flags) {
    auto* option = flag.value == nullptr
                       ? app.add_flag(flag.name)->disable_flag_override()
                       : app.add_option(flag.name)->type_name(flag.value)->take_all();
    option->description(flag.help);
  }
  app.add_option("operands", line.arguments.operands)->group("");
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    auto help = app.help();
    const auto usage = help.find(" [FLAGS]");
    help.replace(usage, help.find('\n', usage) - usage, " [FLAGS] " + command.operands);
    return {.answer = help};
  } catch (const CLI::ParseError& error) {
    throw Error{error.what()};
  }
  for (const auto& extra : app.remaining()) {
    if (extra != "--")
      throw Error{unknown_name("flag", extra.substr(0, extra.find('=')), names_of(flags))};
  }
  for (const Flag& flag : flags) {
    const auto& values = app.get_option(flag.name)->results();
    if (!values.empty()) line.arguments.flags[flag.name] = values;
  }
  require_operands(command, line.arguments.operands);
  return line;
}

}  // namespace

std::vector<Flag> flags_of(const Command& command) {
  auto flags = command.flags;
  flags.push_back({"--json", nullptr, "Print one JSON object for each result"});
  flags.push_back({"--verbose", nullptr, "Log to stderr"});
  return flags;
}

CommandLine parse_command_line(std::span<const Command> commands, std::vector<std::string> words) {
  if (words.empty()) throw Error{"a command is missing; heddle --help lists them"};
  if (words.front() == "--version") {
    return {.answer = fmt::format("heddle {} {}\n", build_version(), build_commit())};
  }
  if (words.front() == "--help" || words.front() == "-h" || words.front() == "help") {
    if (words.size() == 1) return {.answer = overview(commands)};
    return parse(command_named(commands, words[1]), {"--help"});
  }
  return parse(command_named(commands, words.front()), {words.begin() + 1, words.end()});
}

}  // namespace heddle::cli
