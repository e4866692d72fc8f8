// `weaken` and `repair`: a search for changes, their confirmation, and the reasons for them.
#pragma once

#include "campaign/advice/code.hpp"
#include "campaign/commands.hpp"

namespace heddle::advice {

// Its verdict is that of the changed code.
Result advise(Goal goal, const Code& code, const RunRequest& request);

}  // namespace heddle::advice
