// Claims that many protocols make. Each is a monitor. Most are about marks, which they know by
// name.
#pragma once

#include <cstdint>
#include <string>

#include "heddle/property.hpp"

namespace heddle {

// No actor marks `enter` while another is between that mark and `leave`, with the same value.
Property exclusion(const std::string& enter, const std::string& leave);

// An actor marks `ask` before the steps that give it a place in the queue, and `asked` after them.
// If one has marked `asked` before another marks `ask`, it marks `grant` before that one does.
Property first_come_first_served(const std::string& ask, const std::string& asked,
                                 const std::string& grant);

// The same, but up to `times` later ones may go first.
Property overtaken_at_most(std::uint32_t times, const std::string& ask, const std::string& asked,
                           const std::string& grant);

// Each `request` is followed by an `answer` with the same value, by any actor.
Property always_answered(const std::string& request, const std::string& answer);

// Each value that is marked `take` is marked `give_back` once, before it is taken again and before
// the end.
Property nothing_leaked(const std::string& take, const std::string& give_back);

// No call of `operation` waits for the network more often. A wait or a flush counts if the call has
// started a remote access since the last one.
Property round_trips_at_most(std::uint32_t most, const std::string& operation);

}  // namespace heddle
