// The man page and the shell's completions, both from the table of commands.
#include <fmt/format.h>

#include <algorithm>

#include "base/build.hpp"
#include "base/text.hpp"
#include "campaign/criteria.hpp"
#include "campaign/runners.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "runtime/registry.hpp"

namespace heddle::cli {
namespace {

using Words = std::vector<std::string>;

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string{letter};
  return escaped;
}

void print_manual(const Arguments& /*arguments*/, Output& output) {
  auto page = fmt::format(
      ".TH HEDDLE 1 \"\" \"heddle {}\"\n.SH NAME\nheddle \\- model-check and stress-test "
      "concurrent protocols\n"
      ".SH SYNOPSIS\n.B heddle\nCOMMAND [FLAGS] [OPERANDS]\n.SH COMMANDS\n",
      build_version());
  for (const Command& command : commands()) {
    if (command.summary.empty()) continue;
    page += fmt::format(".SS {}\n{}.\n", roff(command.name + ' ' + command.operands),
                        roff(command.summary));
    for (const auto& [name, value, help] : flags_of(command)) {
      page += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(name),
                          roff(value == nullptr ? "" : value), roff(help));
    }
  }
  output.print("",
               page +
                   ".SH EXIT STATUS\n0 holds, 1 violated, 2 error, 3 inconclusive, 4 unavailable.\n"
                   "Of several results, the first of 1, 2, 3, 4 and 0 that occurs.\n"
                   ".SH SEE ALSO\nThe manual in share/doc/heddle.\n");
}

Words values_of(const Flag& flag) {
  const std::string_view name = flag.name;
  if (name == "--machine") return names_of(model::machines());
  if (name == "--backend") return names_of(backends());
  if (name == "--strategy") return names_of(model::strategies());
  if (std::string_view{flag.value} == "on|off") return {"on", "off"};
  Words specs;
  for (const auto& known : known_specs()) specs.push_back(known.spec.name);
  return name == "--spec" ? specs : Words{};
}

// With none, the shell offers files.
Words candidates(const Words& typed) {
  auto all = commands();
  std::erase_if(all, [](const Command& command) { return command.summary.empty(); });
  if (typed.size() == 1) return names_of(all);
  const auto command = std::ranges::find(all, typed.front(), &Command::name);
  if (command == all.end()) return {};
  const auto flags = flags_of(*command);
  for (const Flag& flag : flags) {
    if (flag.name == typed[typed.size() - 2] && flag.value != nullptr) return values_of(flag);
  }
  if (typed.back().starts_with('-')) return names_of(flags);
  Words names;
  for (const auto* protocol : protocols()) names.push_back(protocol->name);
  return command->operands.find("PROTOCOL") == std::string::npos ? Words{} : names;
}

void complete(const Arguments& arguments, Output& output) {
  for (const auto& word : candidates(arguments.operands)) {
    if (word.starts_with(arguments.operands.back())) output.print("", word + '\n');
  }
}

}  // namespace

Command manual_command() { return {"manual", "", "", {}, print_manual, false}; }
Command complete_command() { return {"complete", "", "WORD...", {}, complete, false}; }

}  // namespace heddle::cli
