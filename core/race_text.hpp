// Says what a data race lacks. Each function gives the rest of a sentence whose subject is the
// later step's operation. The steps are indices into the trace's.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/trace.hpp"

namespace heddle {

// In shared memory: an atomic, an order or a scope. `needed` is the narrowest scope that holds both
// actors.
std::string explain_race(const Trace& trace, Scope needed, std::uint32_t earlier,
                         std::uint32_t later);

// The same, where an actor may also synchronise for those that it is `together` with. Unless
// atomics were used for that, the cause is `lack`.
using Together = std::function<bool(Actor, Actor)>;
std::string explain_race(const Trace& trace, Scope needed, std::uint32_t earlier,
                         std::uint32_t later, const Together& together, const std::string& lack);

// In MPI's one-sided communication: a flush, a sync or one datatype.
std::string explain_remote_race(const Trace& trace, std::uint32_t earlier, std::uint32_t later);

// The fault that says so.
Fault race_between(const Trace& trace, std::uint32_t earlier, std::uint32_t later,
                   std::string message, Time time);

}  // namespace heddle
