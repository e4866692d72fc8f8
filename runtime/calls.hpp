// Which calls a protocol allows, and how one enters a trace.
#pragma once

#include <cstdint>
#include <span>

#include "core/scenario.hpp"
#include "core/trace.hpp"
#include "heddle/protocol.hpp"

namespace heddle {

bool may_call(const detail::Method& method, Actor actor, Phase phase);

// Throws an Error if the protocol rules the scenario out. Any argument is allowed.
void validate(const Scenario& scenario, const detail::Definition& protocol);

// Adds the pending operation that `call` begins, and returns its index.
std::uint32_t record_call(Trace& trace, const detail::Method& method, const Invocation& call,
                          Actor actor, std::uint32_t seq, Time now);
// `items` are those of the reply's sequence, if it is one.
void record_return(Trace& trace, std::uint32_t operation, Reply reply,
                   std::span<const std::int64_t> items, Time now);

}  // namespace heddle
