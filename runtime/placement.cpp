#include "runtime/placement.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"

namespace heddle {
namespace {

constexpr const char* placement = "placement";
constexpr const char* all = "all";
constexpr std::array policies{"warp", "block", "grid"};

}  // namespace

Parameter placement_parameter() {
  return {placement,
          all,
          "All actors in one warp, a warp each in one block, or a block each.",
          {all, policies[0], policies[1], policies[2]}};
}

PlacementPolicy placement_policy(const Settings& settings) {
  const auto* found = std::ranges::find(policies, settings.text(placement));
  if (found == policies.end()) throw Error{"an exact replay needs one placement (--set placement)"};
  return static_cast<PlacementPolicy>(found - policies.begin());
}

std::vector<Origin> each_placement(const Origin& origin) {
  if (origin.settings.text(placement) != all) return {origin};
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
