// Splits the command line into a command and its arguments, and words the help.
#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

namespace heddle::cli {

struct CommandLine {
  const Command* command = nullptr;  // If null, all that was asked for is the `answer`.
  Arguments arguments{};
  std::string answer{};
};

// With those that every command takes.
std::vector<Flag> flags_of(const Command& command);

// `words` leave out the program. A mistake is an Error that suggests the nearest right name.
CommandLine parse_command_line(std::span<const Command> commands, std::vector<std::string> words);

}  // namespace heddle::cli
