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

// Whether executions that differ only in the order of calls, returns and marks are all tried.
enum class Moments : std::uint8_t { if_judged, always };

std::unique_ptr<Runner> open(const Program& program, const MachineKind& machine,
                             const StrategyKind& strategy, Moments moments = Moments::if_judged);

// Makes the recorded execution of a batch's one scenario. A debugger may stop it for any time.
std::unique_ptr<Runner> open_replay(const Program& program, const MachineKind& machine,
                                    Trace recorded);

}  // namespace heddle::model
