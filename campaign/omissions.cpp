#include "campaign/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle {

void note_omissions(std::vector<std::string>& notes, const Campaign& campaign,
                    const std::vector<bool>& was_called) {
  const Criteria& criteria = campaign.criteria;
  const auto is_only_zero = [](Domain one) {
    return one.type == Domain::Type::range && one.low == 0 && one.high == 0;
  };
  for (std::size_t n = 0; n < was_called.size() && !campaign.scenario; ++n) {
    const detail::Method& method = campaign.protocol.methods[n];
    if (!was_called[n] && campaign.shard.count == 1) {
      notes.push_back(fmt::format("No scenario had a call of {}.", method.name));
    } else if (std::ranges::any_of(method.domains, is_only_zero)) {
      notes.push_back(
          fmt::format("An argument of {} has no domain but 0, so it was always 0.", method.name));
    }
  }
  if (!criteria.spec &&
      std::ranges::count(criteria.properties, Property::Mode::always, &Property::mode) == 0) {
    notes.emplace_back(
        "The protocol has no spec and no property, so its results were not checked, but for its "
        "own calls of check.");
  }
}

}  // namespace heddle
