#include "core/spread.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"

namespace heddle {
namespace {

constexpr const char* placement = "placement";
constexpr const char* all = "all";
constexpr std::array spreads{"warp", "block", "grid"};

}  // namespace

Parameter placement_parameter() {
  return {placement,
          all,
          "All actors in one warp, a warp each in one block, or a block each.",
          {all, spreads[0], spreads[1], spreads[2]}};
}

Spread spread_of(const Settings& settings) {
  const auto* found = std::ranges::find(spreads, settings.text(placement));
  if (found == spreads.end()) throw Error{"an exact replay needs one placement (--set placement)"};
  return static_cast<Spread>(found - spreads.begin());
}

std::vector<Subject> each_placement(const Subject& subject) {
  if (subject.settings().text(placement) != all) return {subject};
  std::vector<Subject> subjects;
  for (const char* spread : spreads) {
    Origin origin = *subject.origin();
    origin.settings.set(placement, spread);
    subjects.emplace_back(subject.protocol(), std::move(origin));
  }
  return subjects;
}

}  // namespace heddle
