// The model checker as a runner: a machine, and a strategy to explore it with.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/machines/machine.hpp"
#include "model/search/strategy.hpp"
#include "runtime/program.hpp"
#include "runtime/runner.hpp"

namespace heddle::model {

std::vector<MachineKind> machines();
std::vector<StrategyKind> strategies();

// All that a run on this machine can be given, whatever its strategy.
std::vector<Parameter> parameters_of(const MachineKind& machine);

// A systematic strategy tries all that the `claims` can tell apart.
std::unique_ptr<Runner> open(const Program& program, const MachineKind& machine,
                             const StrategyKind& strategy, Claims claims = {});

// Makes the recorded execution of a batch's one scenario. A debugger may stop it for any time.
std::unique_ptr<Runner> open_replay(const Program& program, const MachineKind& machine,
                                    Trace recorded);

}  // namespace heddle::model
