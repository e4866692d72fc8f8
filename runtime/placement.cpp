#include "runtime/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle {
namespace {

constexpr const char* placement = "placement";
constexpr const char* all = "all";
constexpr std::array policies{"warp", "block", "grid"};

}  // namespace

Grid grid_for(Grid placement, std::uint32_t actors) {
  const Coordinates last = placement.coordinates_of(Actor{std::max(actors, 1U) - 1});
  if (last.block >= placement.blocks) {
    throw Error{fmt::format("placement={}x{}x{} has no room for {}", placement.blocks,
                            placement.warps, placement.lanes, counted(actors, "actor"))};
  }
  return {last.block + 1, last.block > 0 ? placement.warps : last.warp + 1,
          std::clamp(actors, 1U, placement.lanes)};
}

Parameter placement_parameter(const char* fallback) {
  return {placement, fallback,
          "All actors in one warp, a warp each in one block, or a block each: all, warp, block or "
          "grid. Or blocks x warps x lanes, such as 2x2x2."};
}

std::optional<Grid> parse_placement(std::string_view text) {
  constexpr std::array named{in_one_warp, in_one_block, in_a_block_each};
  constexpr std::array most{std::uint32_t{1} << 20U, warps_of_a_block, lanes_of_a_warp};
  if (equal_ignoring_case(text, all)) return std::nullopt;
  for (std::size_t n = 0; n < named.size(); ++n) {
    if (equal_ignoring_case(text, policies.at(n))) return named.at(n);
  }
  std::array<std::uint32_t, 3> sizes{0, 0, 1};
  std::size_t start = 0;
  for (std::size_t n = 0; n < sizes.size() && start <= text.size(); ++n) {
    const auto end = std::min(text.find_first_of("xX", start), text.size());
    const auto size = parse_integer<std::uint32_t>(text.substr(start, end - start)).value_or(0);
    sizes.at(n) = size <= most.at(n) ? size : 0;
    start = end + 1;
  }
  if (start <= text.size() || std::ranges::count(sizes, 0U) > 0) {
    throw Error{fmt::format(
        "unknown placement '{}'; choose all, warp, block, grid, or blocks x warps x lanes "
        "such as 2x2 or 2x2x4, with at most 32 warps and 32 lanes",
        abridged(text))};
  }
  return Grid{sizes[0], sizes[1], sizes[2]};
}

Grid placement_in(const Settings& settings) {
  const auto grid = parse_placement(settings.text(placement));
  if (!grid) throw Error{"an exact replay needs one placement (--set placement)"};
  return *grid;
}

std::vector<Origin> each_placement(const Origin& origin) {
  if (parse_placement(origin.settings.text(placement))) return {origin};
  std::vector<Origin> origins;
  for (const char* policy : policies) origins.emplace_back(origin).settings.set(placement, policy);
  return origins;
}

std::vector<Subject> each_placement(const Subject& subject) {
  std::vector<Subject> subjects;
  for (Origin& origin : each_placement(*subject.origin())) {
    subjects.emplace_back(subject.protocol(), std::move(origin));
  }
  return subjects;
}

}  // namespace heddle
