// Says what a data race in shared memory lacks: an atomic, an order or a scope.
#pragma once

#include <string>

#include "model/engine/execution.hpp"

namespace heddle::model {

// The rest of a sentence whose subject is the later step's operation. `needed` is the narrowest
// scope that holds both actors.
std::string explain_race(const Execution& execution, Scope needed, StepId earlier, StepId later);

}  // namespace heddle::model
