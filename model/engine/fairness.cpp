#include "model/engine/fairness.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle::model {
namespace {

// In the order of Fairness::Rule.
constexpr std::array rules{"fair", "obe", "hsa", "hsa_obe", "lobe"};

}  // namespace

Parameter fairness_parameter() {
  Parameter parameter{"fairness", "weak_fair", "Which actors the scheduler must keep running."};
  for (const std::string strength : {"weak_", "strong_"}) {
    for (const char* rule : rules) parameter.choices.push_back(strength + rule);
  }
  return parameter;
}

Fairness::Fairness(const Settings& settings) : name_{settings.text("fairness")} {
  const auto names = fairness_parameter().choices;
  const auto index = static_cast<std::size_t>(std::ranges::find(names, name_) - names.begin());
  if (index == names.size()) throw Error{unknown_name("fairness", name_, names)};
  is_strong_ = index >= rules.size();
  rule_ = static_cast<Rule>(index % rules.size());
}

std::vector<bool> Fairness::guaranteed(std::span<const Member> members) const {
  auto first_live = std::numeric_limits<std::uint32_t>::max();
  std::vector<bool> started;  // Of each group, up to the last that has.
  for (const Member& member : members) {
    if (member.is_live) first_live = std::min(first_live, member.group);
    if (!member.has_started) continue;
    started.resize(std::max<std::size_t>(started.size(), member.group + 1));
    started[member.group] = true;
  }
  const auto covers = [&](std::uint32_t group) {
    const bool has_started = group < started.size() && started[group];
    switch (rule_) {
      case Rule::obe: return has_started;
      case Rule::hsa: return group == first_live;
      case Rule::hsa_obe: return has_started || group == first_live;
      case Rule::lobe: return group < started.size();
      case Rule::fair: break;
    }
    return true;
  };
  std::vector<bool> result;
  for (const Member& member : members) result.push_back(member.is_live && covers(member.group));
  return result;
}

}  // namespace heddle::model
