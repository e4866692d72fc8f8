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

std::vector<Subject> each_placement(const Subject& subject) {
  if (subject.settings().text(placement) != all) return {subject};
  std::vector<Subject> subjects;
  for (const char* policy : policies) {
    Origin origin = *subject.origin();
    origin.settings.set(placement, policy);
    subjects.emplace_back(subject.protocol(), std::move(origin));
  }
  return subjects;
}

}  // namespace heddle
