#include "checker/unmet_needs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "heddle/monitor.hpp"

namespace heddle {

UnmetNeeds::UnmetNeeds(const std::vector<Property>& properties) {
  using enum Need::Type;
  for (const Property& property : properties) {
    const detail::Needs& needs = property.needs;
    if (needs.after_each_write) needs_.push_back({each_write, property.name});
    if (!needs.operation.empty()) needs_.push_back({operation, property.name, needs.operation});
    for (const std::string& name : needs.marks) {
      if (std::ranges::count(needs_, Need{mark, property.name, name}) == 0)
        needs_.push_back({mark, property.name, name});
    }
    if (needs.marks.empty() && property.monitor &&
        property.monitor->minds(detail::MomentType::mark))
      needs_.push_back({any_mark, property.name});
  }
}

// Only a machine with one memory checks an invariant, and only one that the run knew of.
void UnmetNeeds::meet_by(const Trace& trace) {
  std::erase_if(needs_, [&](const Need& need) {
    switch (need.type) {
      case Need::Type::any_mark: return !trace.marks.empty();
      case Need::Type::mark: return std::ranges::count(trace.marks, need.name, &Mark::name) > 0;
      case Need::Type::operation:
        return std::ranges::any_of(trace.operations, [&](const Operation& one) {
          return trace.names[one.name] == need.name;
        });
      case Need::Type::each_write: break;
    }
    return trace.origin && trace.origin->backend.empty() && trace.origin->machine != "cpu" &&
           !trace.origin->machine.starts_with("gpu") &&
           std::ranges::count(trace.origin->properties, need.property) > 0;
  });
}

void UnmetNeeds::merge(const UnmetNeeds& other) {
  std::erase_if(needs_,
                [&](const Need& need) { return std::ranges::count(other.needs_, need) == 0; });
}

void UnmetNeeds::note_in(std::vector<std::string>& notes) const {
  for (const auto& [type, property, name] : needs_) {
    notes.push_back(
        type == Need::Type::each_write
            ? fmt::format("Invariant {} was checked only at the end. Only `explore` on `sc`, `rma` "
                          "or an RDMA machine checks it after each write.",
                          property)
        : type == Need::Type::operation
            ? fmt::format("Property {} is about calls of {}, and none was made.", property, name)
            : fmt::format("Property {} is about marks{}, and no operation made one.", property,
                          name.empty() ? "" : " named " + name));
  }
}

}  // namespace heddle
