#include "checker/mpi/clocks.hpp"

namespace heddle::mpi {

Clock& ReleasedClocks::operator[](Key key) {
  constexpr std::size_t most_keys = 1U << 16U;
  if (clocks_.size() == most_keys) {
    for (const auto& [old, clock] : clocks_) forgotten_.join(clock);
    clocks_.clear();
  }
  return clocks_[key];
}

void ReleasedClocks::add_to(Clock& clock, Key key) const {
  clock.join(forgotten_);
  if (const auto found = clocks_.find(key); found != clocks_.end()) clock.join(found->second);
}

Actors::Actors(std::int32_t ranks) {
  for (std::int32_t rank = 0; rank < ranks; ++rank) add();
}

ActorId Actors::add() {
  const auto actor = static_cast<ActorId>(clocks_.size());
  clocks_.emplace_back().tick(actor);
  are_idle_.push_back(false);
  return actor;
}

// A thread whose order is not known counts as the first, in the order of its records.
Actors::Thread& Actors::thread_of(std::int32_t rank, std::uint64_t thread) {
  if ((thread & record::unfollowed_thread) != 0) thread = 0;
  if (const auto found = threads_.find(std::pair{rank, thread}); found != threads_.end())
    return found->second;
  has_threads_ = has_threads_ || thread != 0;
  const ActorId actor = thread == 0 ? static_cast<ActorId>(rank) : add();
  return threads_.emplace(std::pair{rank, thread}, Thread{actor, actor}).first->second;
}

void Actors::enter_section(std::int32_t rank, std::uint64_t number, std::int64_t section) {
  constexpr std::size_t sections_of_a_thread = 8;
  has_threads_ = true;
  Thread& thread = thread_of(rank, number);
  if (thread.current != thread.own) {
    release(thread.current, thread.of_sections);
    set_idle(thread.current, true);
  }
  thread.current = thread.own;
  if (section <= 0) return acquire(thread.own, thread.of_sections);
  const auto index = static_cast<std::size_t>(section - 1) % sections_of_a_thread;
  while (thread.sections.size() <= index) set_idle(thread.sections.emplace_back(add()), true);
  thread.current = thread.sections[index];
  release(thread.own, clocks_[thread.current]);
  set_idle(thread.current, false);
}

Clock Actors::known_to_all() const {
  Clock known = clocks_.front();
  for (std::size_t actor = 0; actor < clocks_.size(); ++actor) {
    if (!are_idle_[actor]) known.meet(clocks_[actor]);
  }
  return known;
}

}  // namespace heddle::mpi
