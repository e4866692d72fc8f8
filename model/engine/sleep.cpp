#include "model/engine/sleep.hpp"

#include <algorithm>

namespace heddle::model {

void Sleep::watch(const Effect& effect) {
  ended_stale_ = effect.type == Effect::Type::met_stale;
  watches_.push_back({effect.bytes, ended_stale_ ? effect.event : no_event});
  if (ended_stale_) disturb();
}

void Sleep::note_change(Span bytes, EventId event) {
  for (Watch& watch : watches_) {
    if (watch.changed_by != no_event || !watch.bytes.overlaps(bytes)) continue;
    watch.changed_by = event;
    watch.changed_whole = bytes.covers(watch.bytes);
    disturb();
  }
}

void Sleep::undo(EventId event) {
  if (state_ != State::outdated) return;
  state_ = State::blocked;
  for (Watch& watch : watches_) {
    if (watch.changed_by == event) watch = {watch.bytes};
    if (watch.changed_by != no_event) disturb();
  }
}

// If one write changed all that was watched, it is the first change in every equivalent execution.
// Otherwise any of several could be, and waking is a read of them all.
void Sleep::add_causes_to(Event& event) const {
  const auto is_by_first = [&](const Watch& watch) {
    return watch.changed_whole && watch.changed_by == watches_.front().changed_by;
  };
  if (!watches_.empty() && std::ranges::all_of(watches_, is_by_first)) {
    return event.causes.push_back(watches_.front().changed_by);
  }
  for (const Watch& watch : watches_) event.footprint.touches.push_back({watch.bytes, reads});
}

}  // namespace heddle::model
