// Turns SIGINT, SIGTERM and SIGHUP into a request to stop.
#pragma once

#include "base/stop_token.hpp"

namespace heddle::cli {

// From now on those signals set the token, instead of ending the process.
void catch_interrupts();
StopToken interrupt_token();

}  // namespace heddle::cli
