// The table of commands, and how a command line is carried out.
#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace heddle::cli {

std::vector<Command> commands();

// `words` leave out the program. Whatever goes wrong is a result.
void execute(const std::vector<std::string>& words, Output& output);

// The whole of `main`.
int run_program(int argc, char** argv);

}  // namespace heddle::cli
