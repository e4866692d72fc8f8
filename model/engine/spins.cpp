#include "model/engine/spins.hpp"

#include <algorithm>
#include <bit>

namespace heddle::model {
namespace {

// Beyond these, ever fewer are kept for good. That still finds every cycle (Brent, 1980). The
// latest are kept too, so that a short one is found at once.
constexpr std::size_t visits_kept = 64;

}  // namespace

void Spins::clear() {
  sleep.end();
  loops_.clear();
  visits_.clear();
  first_quiet_step_ = 0;
}

void Spins::begin_operation() {
  visits_.clear();
  busy_tries_.clear();
  quiet_tries_.clear();
  made_ = passed_over_ = repeated_steps_ = 0;
}

void Spins::enter(Loop loop, const Visit& now) {
  loop.start = now;
  loop.first_visit = static_cast<std::uint32_t>(visits_.size());
  loop.end_visit = loop.first_visit + 1;
  loops_.push_back(loop);
  visits_.push_back(now);
}

std::optional<Visit> Spins::retry(const Visit& now) {
  Loop& loop = loops_.back();
  visits_.resize(loop.end_visit);
  const auto earlier =
      now.state == loop.start.state ? loop.start : find_or_add(loop.first_visit, now);
  if (visits_.back().state == now.state) visits_.back() = now;
  loop.start = now;
  loop.end_visit = static_cast<std::uint32_t>(visits_.size());
  return earlier;
}

std::optional<Visit> Spins::visit(const Visit& now) {
  return find_or_add(loops_.empty() ? 0 : loops_.back().end_visit, now);
}

std::optional<Visit> Spins::find_or_add(std::uint32_t first, const Visit& now) {
  const auto found =
      std::ranges::find(visits_.begin() + first, visits_.end(), now.state, &Visit::state);
  if (found == visits_.end()) {
    if (visits_.size() >= first + visits_kept && !std::has_single_bit(++passed_over_)) {
      visits_.erase(visits_.end() - visits_kept / 2);
    }
    visits_.push_back(now);
    return std::nullopt;
  }
  const Visit earlier = std::exchange(*found, now);
  found->history = earlier.history;
  visits_.erase(std::next(found), visits_.end());
  return earlier;
}

Spins::QuietTries* Spins::quiet_tries_until(const Visit& now) {
  for (QuietTries& tries : quiet_tries_) {
    if (tries.last_start.state == now.state) return &tries;
  }
  quiet_tries_.push_back({now});
  return nullptr;
}

std::uint32_t Spins::note_busy_try(const BusyTry& one) {
  const auto before = std::ranges::count(busy_tries_, one.likeness, &BusyTry::likeness);
  busy_tries_.push_back(one);
  return static_cast<std::uint32_t>(before);
}

bool Spins::is_repeating() const {
  return repeated_steps_ > 0 || std::ranges::any_of(loops_, &Loop::repeats);
}

}  // namespace heddle::model
