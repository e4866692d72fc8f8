// Where the actors of a scenario sit on a GPU, which `--set placement` chooses. The machines and
// the cuda backend place them alike.
#pragma once

#include <cstdint>
#include <vector>

#include "heddle/grid.hpp"
#include "runtime/subject.hpp"

namespace heddle {

constexpr std::uint32_t lanes_of_a_warp = 32;
constexpr std::uint32_t warps_of_a_block = 32;

// A placement is a grid that actors fill in order. Those that have a name take any number of
// blocks.
constexpr std::uint32_t any_blocks = std::numeric_limits<std::uint32_t>::max();
constexpr Grid in_one_warp{any_blocks, warps_of_a_block, lanes_of_a_warp};
constexpr Grid in_one_block{any_blocks, warps_of_a_block, 1};
constexpr Grid in_a_block_each{any_blocks, 1, 1};

// Two actors share a warp, block or device if they have the same number for it.
struct Placement {
  std::uint32_t warp = 0;
  std::uint32_t block = 0;
  std::uint32_t device = 0;
};

constexpr Placement placement_of(Actor actor, Grid placement) {
  return {number(actor) / placement.lanes, placement.coordinates_of(actor).block};
}

// As much of the placement as these actors use. It is an Error if they do not fit.
Grid grid_for(Grid placement, std::uint32_t actors);

// With "all" as its default, each of the three that have a name is tried.
Parameter placement_parameter(const char* fallback = "all");
// It is an Error if the text is none. Nothing stands for "all".
std::optional<Grid> parse_placement(std::string_view text);
// Of one of `each_placement`.
Grid placement_in(const Settings& settings);
// The origin once for each placement that it asks for, so that a trace says which one it had.
std::vector<Origin> each_placement(const Origin& origin);
std::vector<Subject> each_placement(const Subject& subject);

}  // namespace heddle
