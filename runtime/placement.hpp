// Where the actors of a scenario sit on a GPU, which `--set placement` chooses. The machines and
// the cuda backend place them alike.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/subject.hpp"

namespace heddle {

constexpr std::uint32_t lanes_of_a_warp = 32;
constexpr std::uint32_t warps_of_a_block = 32;

// All in one warp, a warp each in one block, or a block each. Those that do not fit go on to the
// next warp or block.
enum class PlacementPolicy : std::uint8_t { warp, block, grid };

// Two actors share a warp, block or device if they have the same number for it.
struct Placement {
  std::uint32_t warp = 0;
  std::uint32_t block = 0;
  std::uint32_t device = 0;
};

constexpr Placement placement_of(Actor actor, PlacementPolicy policy) {
  const auto warp =
      policy == PlacementPolicy::warp ? number(actor) / lanes_of_a_warp : number(actor);
  return {warp, policy == PlacementPolicy::grid ? warp : warp / warps_of_a_block};
}

Parameter placement_parameter();

// Of one of `each_placement`.
PlacementPolicy placement_policy(const Settings& settings);

// The origin once for each placement that it asks for, so that a trace says which one it had.
std::vector<Origin> each_placement(const Origin& origin);
std::vector<Subject> each_placement(const Subject& subject);

}  // namespace heddle
