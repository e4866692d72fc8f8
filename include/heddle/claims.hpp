// Claims that many protocols make. Each is a monitor. Most are about marks, which they know by
// name.
#pragma once

#include <cstdint>
#include <string>

#include "heddle/property.hpp"

namespace heddle {

// No actor marks `enter` while another is between that mark and `leave`, with the same value.
Property exclusion(std::string enter, std::string leave);

// An actor that has marked `request` marks `grant` before any that asks later does.
Property first_come_first_served(std::string request, std::string grant);

// The same, but up to `times` later ones may go first.
Property overtaken_at_most(std::uint32_t times, std::string request, std::string grant);

// Each `request` is followed by an `answer` with the same value, by any actor.
Property always_answered(std::string request, std::string answer);

// Each value that is marked `take` is marked `give_back` once, before it is taken again and before
// the end.
Property nothing_leaked(std::string take, std::string give_back);

// No call of `operation` waits for the network more often. A wait or a flush counts if the call has
// started a remote access since the last one.
Property round_trips_at_most(std::uint32_t most, std::string operation);

}  // namespace heddle
