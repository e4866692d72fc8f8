// MPI calls as the operations of a trace. docs/reference/mpi-programs.md has the fields of their
// arguments.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/mpi/breach.hpp"
#include "core/trace.hpp"

namespace heddle::mpi {

// What else is known of a call, to be shown beside its arguments.
using Remark = std::function<std::string(const Call&)>;

// Adds the calls and those of any breach, each once and in the order of their times. The breach
// becomes a fault. `trace` has its origin and its ranks.
void store(Trace& trace, std::vector<Call> calls, const std::optional<Breach>& breach,
           const Remark& remark = {});

// A collective call or a one-sided one, as far as an operation describes it.
struct StoredCall {
  Call call;  // Its number is the operation's index.
  std::optional<Exposure> target;
};
StoredCall stored_call(const Trace& trace, std::uint32_t operation);

}  // namespace heddle::mpi
