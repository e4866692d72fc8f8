// Turns the signals of a user, a scheduler or a limit on CPU time into a request to stop.
#pragma once

#include <string>

#include "base/stop_token.hpp"

namespace heddle::cli {

// From now on those signals set the token, instead of ending the process.
void catch_interrupts();
StopToken interrupt_token();
// A sentence on where the first came from. It is empty for Ctrl-C, or if none came.
std::string interrupt_cause();

}  // namespace heddle::cli
