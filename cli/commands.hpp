// The table of commands, and how a command line is carried out.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace heddle::cli {

std::vector<Command> commands();

// Readies the log and the signals for a command.
void set_up(const Command& command, const Arguments& arguments);

// The whole of `main`.
int run_program(int argc, char** argv);

}  // namespace heddle::cli
