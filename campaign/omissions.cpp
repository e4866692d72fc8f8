#include "campaign/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "heddle/monitor.hpp"

namespace heddle {

void note_omissions(std::vector<std::string>& notes, const Campaign& campaign, const Origin& origin,
                    bool has_seen_a_mark) {
  const Criteria& criteria = campaign.criteria;
  for (const detail::Method& method : campaign.protocol.methods) {
    if (campaign.scenario || std::ranges::all_of(method.domains, &Domain::is_given)) continue;
    notes.push_back(
        fmt::format("An argument of {} has no domain, so it was always 0.", method.name));
  }
  if (!criteria.spec &&
      std::ranges::count(criteria.properties, Property::Mode::always, &Property::mode) == 0) {
    notes.emplace_back(
        "The protocol has no spec and no property, so its results were not checked, but for its "
        "own calls of check.");
  }
  // Only a weak machine has load buffering to set.
  const bool has_one_memory =
      origin.backend.empty() && !origin.settings.entries().contains("load-buffering");
  for (const Property& property : criteria.properties) {
    if (property.invariant && !has_one_memory) {
      notes.push_back(fmt::format(
          "Invariant {} was checked only at the end. Only `sc`, `rma` and the RDMA machines "
          "have one memory to check after each write.",
          property.name));
    }
    if (property.monitor && property.monitor->minds(detail::MomentType::mark) && !has_seen_a_mark) {
      notes.push_back(
          fmt::format("Property {} is about marks, and no operation made one.", property.name));
    }
  }
}

}  // namespace heddle
