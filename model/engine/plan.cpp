#include "model/engine/plan.hpp"

#include <utility>

namespace heddle::model {
namespace {

// Each location's writes as a list in coherence order.
struct Coherence {
  std::vector<EventId> first;   // Of each location.
  std::vector<EventId> before;  // Of each write.
  std::vector<EventId> after;

  void load(const Plan& plan) {
    first.clear();
    before.assign(plan.size(), no_event);
    after.assign(plan.size(), no_event);
    for (EventId id = 0; id < plan.size(); ++id) {
      const Place& place = plan[id].place;
      if (!place.writes) continue;
      if (first.size() <= place.location) first.resize(place.location + 1, no_event);
      before[id] = place.follows;
      EventId& link = place.follows == no_event ? first[place.location] : after[place.follows];
      after[id] = std::exchange(link, id);
      if (after[id] != no_event) before[after[id]] = id;
    }
  }
};

}  // namespace

void Plan::add(const Event& event) {
  decisions_.push_back({event.agent, event.choice, event.digest, event.phase_start, event.place,
                        event.twin, event.wakes});
  for (const EventId cause : event.causes) causes_.push_back(cause);
  starts_.push_back(static_cast<std::uint32_t>(causes_.size()));
}

void Plan::truncate(EventId size) {
  decisions_.resize(size);
  starts_.resize(size + 1);
  causes_.resize(starts_.back());
}

// An access follows the nearest write before it in coherence order that has been made.
void Plan::rearrange(std::span<const EventId> order, Plan& into) const {
  // They are kept so that a search allocates nothing.
  thread_local Coherence coherence;
  thread_local std::vector<EventId> renamed;
  coherence.load(*this);
  renamed.assign(size(), no_event);
  into.truncate(0);
  into.promises = promises;
  for (const EventId id : order) {
    Decision decision = decisions_[id];
    EventId& follows = decision.place.follows;
    if (!decision.place.reads) follows = coherence.before[id];
    while (follows != no_event && renamed[follows] == no_event) follows = coherence.before[follows];
    if (follows != no_event) follows = renamed[follows];
    if (decision.twin != no_event) decision.twin = renamed[decision.twin];
    renamed[id] = into.size();
    into.decisions_.push_back(decision);
    for (const EventId cause : causes_of(id)) into.causes_.push_back(renamed[cause]);
    into.starts_.push_back(static_cast<std::uint32_t>(into.causes_.size()));
  }
}

}  // namespace heddle::model
