// The conditions that a protocol runs under on any machine or backend: its placement, its crashes,
// and how far it is filled beforehand.
#pragma once

#include <cstdint>
#include <vector>

#include "heddle/protocol.hpp"

namespace heddle {

struct Conditions {
  Grid placement;
  std::uint32_t crashes = 0;
  std::uint32_t prefill = 0;

  // That the placement has room for.
  [[nodiscard]] std::uint64_t most_actors() const {
    return std::uint64_t{placement.blocks} * placement.warps * placement.lanes;
  }
};

// Those that apply to the protocol's memory, but for any name that it uses for a parameter of its
// own.
std::vector<Parameter> condition_parameters(const detail::Definition& protocol);

// It is an Error if a setting makes no sense. One that is not there has its default.
Conditions conditions_of(const detail::Definition& protocol, const Settings& settings);

// Nothing is allocated on the first line of a protocol's memory. From this offset, it has a byte
// for each actor, which is 1 once that has crashed.
constexpr std::uint32_t crash_flags = 8;
constexpr std::uint32_t most_actors_with_crashes = detail::line_size - crash_flags;

}  // namespace heddle
