// An execution as the decisions that made it. Unlike a schedule, it names the write that each
// access met, so it still means the same when its events are put in another order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "heddle/detail/access.hpp"
#include "model/engine/event.hpp"

namespace heddle::model {

// Names an access in a way that outlasts a small change in its actor's control flow.
struct AccessKey {
  Actor actor{};
  std::uint32_t offset = 0;
  Action action{};
  std::uint32_t ordinal = 0;  // How many such accesses the actor has made before.

  friend auto operator<=>(const AccessKey&, const AccessKey&) = default;
};

// A read is given the value of a write that has yet to be made. Unless that write is then made, the
// execution means nothing.
struct Promise {
  struct Write {
    AccessKey key;
    detail::Bits value;
  };

  AccessKey read;
  AccessKey write;
  detail::Bits value;
  // The others' writes that led to it without the early read. Should a later promise take one away,
  // the value might come out of thin air.
  std::shared_ptr<const std::vector<Write>> grounds{};
};

struct Decision {
  Agent agent{};
  std::uint32_t variant = 0;  // Of a `choose`.
  std::uint32_t digest = 0;
  EventId phase_start = 0;
  Place place{};
  EventId twin = no_event;
  bool wakes = false;
  bool is_revisited = false;  // It was put right after a write, in order to read that.
};

class Plan {
 public:
  std::vector<Promise> promises;

  [[nodiscard]] EventId size() const { return static_cast<EventId>(decisions_.size()); }
  [[nodiscard]] std::size_t count_of_causes() const { return causes_.size(); }
  [[nodiscard]] const Decision& operator[](EventId id) const { return decisions_[id]; }
  [[nodiscard]] Decision& operator[](EventId id) { return decisions_[id]; }
  [[nodiscard]] std::span<const EventId> causes_of(EventId id) const {
    return std::span{causes_}.subspan(starts_[id], starts_[id + 1] - starts_[id]);
  }
  // Visits the events that it cannot come before: its causes, and the write that it read.
  template <class Visit>
  void for_each_dependency(EventId id, Visit visit) const {
    for (const EventId cause : causes_of(id)) visit(cause);
    const Place& place = decisions_[id].place;
    if (place.reads && place.follows != no_event) visit(place.follows);
  }

  void add(const Event& event);
  void truncate(EventId size);

  // Makes `into` these events alone, in this order, with their writes in the same coherence order.
  // Each must come after those of its dependencies that are there.
  void rearrange(std::span<const EventId> order, Plan& into) const;

 private:
  std::vector<Decision> decisions_;
  std::vector<EventId> causes_;
  std::vector<std::uint32_t> starts_{0};  // Of each event's causes, and the end of the last one's.
};

}  // namespace heddle::model
