// Says what a data race in shared memory lacks: an atomic, an order or a scope.
#pragma once

#include <string>

#include "model/engine/execution.hpp"
#include "model/machines/gpu_causality.hpp"

namespace heddle::model {

// The rest of a sentence whose subject is the later step's operation.
std::string explain_race(const Execution& execution, const Causality& causality, StepId earlier,
                         StepId later);

}  // namespace heddle::model
