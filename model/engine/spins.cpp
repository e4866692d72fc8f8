#include "model/engine/spins.hpp"

#include <algorithm>

namespace heddle::model {

void Spins::clear() {
  tries_.clear();
  watches_.clear();
  carried_.clear();
  first_pure_step_ = first_storeless_step_ = 0;
  is_asleep_ = false;
}

void Spins::retry(StepId next) {
  is_asleep_ = false;
  std::erase_if(watches_, [&](const Watch& watch) { return is_current(watch); });
  tries_.back() = {next, tries_.back().carried_at, tries_.back().busy, is_pure()};
}

void Spins::leave() {
  carried_.resize(tries_.back().carried_at);
  tries_.pop_back();
  if (tries_.empty()) watches_.clear();
}

bool Spins::carry(std::span<const std::byte> state) {
  Try& own = tries_.back();
  own.has_changed_state = !carried().empty() && !std::ranges::equal(carried(), state);
  carried_.resize(own.carried_at);
  carried_.insert(carried_.end(), state.begin(), state.end());
  return own.has_changed_state;
}

void Spins::add_to(std::vector<Word>& key) const {
  key.push_back(tries_.size());
  for (auto one = tries_.begin(); one != tries_.end(); ++one) {
    const auto inner = std::next(one);
    const bool has_changed = std::ranges::any_of(watches_, [&](const Watch& watch) {
      return watch.changed_by != no_event && watch.step >= one->first_step &&
             (inner == tries_.end() || watch.step < inner->first_step);
    });
    key.push_back(is_pure(*one) ? 1U + (has_changed ? 1U : 0U) : 0U);
  }
}

void Spins::note_change(Span bytes, EventId event) {
  for (Watch& watch : watches_) {
    if (watch.changed_by != no_event || !watch.bytes.overlaps(bytes)) continue;
    watch.changed_by = event;
    watch.changed_whole = bytes.covers(watch.bytes);
  }
}

bool Spins::is_outdated() const {
  return std::ranges::any_of(watches_, [&](const Watch& watch) {
    return is_current(watch) && watch.changed_by != no_event;
  });
}

std::vector<Span> Spins::watched() const {
  std::vector<Span> spans;
  for (const Watch& watch : watches_) {
    if (is_current(watch)) spans.push_back(watch.bytes);
  }
  return spans;
}

// If one write changed all that was watched, it is the first change in every equivalent execution.
// Otherwise any of several could be, and waking is a read of them all.
void Spins::wake(Event& event) const {
  const auto first =
      std::ranges::find_if(watches_, [&](const Watch& one) { return is_current(one); });
  const bool has_one_cause = std::all_of(first, watches_.end(), [&](const Watch& watch) {
    return !is_current(watch) || (watch.changed_whole && watch.changed_by == first->changed_by);
  });
  if (has_one_cause && first != watches_.end()) return event.causes.push_back(first->changed_by);
  for (const Watch& watch : watches_) {
    if (is_current(watch)) event.footprint.touches.push_back({watch.bytes, reads});
  }
}

}  // namespace heddle::model
