// An execution graph: what each actor did in program order, which write each read met, and the
// order of each location's writes, which is called coherence order. It holds no rule of any model.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "core/action.hpp"
#include "model/engine/plan.hpp"
#include "model/engine/sleep.hpp"

namespace heddle::model {

// Labels are numbered in the order in which they were made.
using LabelId = std::uint32_t;
// As a source, it is the value that the location started with.
constexpr LabelId no_label = std::numeric_limits<LabelId>::max();
// The source of an early read, until that write is made.
constexpr LabelId promised = no_label - 1;

// The actor of a label that only gathers what others did, as a barrier does.
constexpr Actor nobody{std::numeric_limits<std::uint32_t>::max()};

// An access or a fence. With the action `barrier` it is a point at which its actor comes after
// `source`, if it has one, and after which others can come.
struct Label {
  Actor actor{};
  EventId event = 0;
  StepId step = 0;
  Action action = Action::barrier;
  Order order{};
  Scope scope = Scope::system;
  bool is_speculative = false;
  bool reads = false;
  bool writes = false;
  bool changes = false;  // It writes, and is no failed compare-and-swap.
  LocationId location = no_location;
  LabelId source = no_label;
  std::uint32_t position = 0;  // Of a write, in coherence order.
  Time time{};
  detail::Bits value{};  // Of a write.

  // These lead back through the labels of its actor.
  LabelId previous = no_label;
  LabelId earlier_read = no_label;    // Of the same location.
  LabelId earlier_write = no_label;   // Of the same location.
  LabelId last_elsewhere = no_label;  // The last that is no access of the same location.
  LabelId last_seq_cst = no_label;    // It may be this one.
  LabelId last_fence = no_label;      // Of those that are seq_cst. It may be this one.

  [[nodiscard]] bool is_access() const { return touches_memory(action); }
  [[nodiscard]] bool is_fence() const { return action == Action::fence; }
  [[nodiscard]] bool is_seq_cst() const { return order == Order::seq_cst; }
};

// Accesses share a location only if they have the same bytes.
struct Location {
  struct User {
    Actor actor{};
    LabelId last_read = no_label;
    LabelId last_write = no_label;
  };

  Span bytes;
  detail::Bits initial;
  std::vector<LabelId> writes;  // In coherence order, after no_label for the initial value.
  std::vector<LabelId> accesses;
  std::vector<User> users;
  std::vector<LocationId> overlaps;
  bool is_current = true;  // Until an overlapping location is written.
  bool has_plain_access = false;
  Scope narrowest = Scope::system;

  [[nodiscard]] std::uint32_t last() const { return static_cast<std::uint32_t>(writes.size() - 1); }
};

class Graph {
 public:
  void clear();

  [[nodiscard]] LabelId size() const { return static_cast<LabelId>(labels_.size()); }
  [[nodiscard]] const Label& operator[](LabelId id) const { return labels_[id]; }
  [[nodiscard]] std::span<const Location> locations() const {
    return std::span{locations_}.first(in_use_);
  }
  [[nodiscard]] const Location& location_of(LabelId id) const {
    return locations_[labels_[id].location];
  }
  // One more than the highest number of an actor that has a label.
  [[nodiscard]] std::uint32_t actors() const { return static_cast<std::uint32_t>(last_.size()); }
  [[nodiscard]] LabelId last_of(Actor actor) const {
    return number(actor) < last_.size() ? last_[number(actor)] : no_label;
  }
  [[nodiscard]] std::span<const LabelId> seq_cst_fences() const { return fences_; }

  [[nodiscard]] detail::Bits value_at(const Location& location, std::uint32_t position) const {
    return position == 0 ? location.initial : labels_[location.writes[position]].value;
  }
  // Of the write that it made, or else of the one that it read.
  [[nodiscard]] std::uint32_t position_of(LabelId id) const {
    const Label& label = labels_[id];
    if (label.writes) return label.position;
    return label.source >= promised ? 0 : labels_[label.source].position;
  }
  // Rises along coherence order, with a write's readers between it and the next.
  [[nodiscard]] std::uint32_t rank_of(LabelId id) const {
    return 2 * position_of(id) + (labels_[id].writes ? 0 : 1);
  }
  // The read-modify-write that read the write at this position, or no_label.
  [[nodiscard]] LabelId update_of(const Location& location, std::uint32_t position) const {
    if (position == location.last()) return no_label;
    const LabelId next = location.writes[position + 1];
    return labels_[next].reads && labels_[next].source != promised ? next : no_label;
  }
  [[nodiscard]] AccessKey key_of(LabelId id) const;
  // No edge of the graph leads from `id` or a later label to one before the result.
  [[nodiscard]] LabelId horizon_of(LabelId id) const;

  // A location that is new, or whose bytes were written through another, starts from `memory`.
  LocationId locate(Span bytes, std::span<const std::byte> memory);
  // The next access of these bytes gets a new location.
  void restart(Span bytes);
  // Before it is placed. Neither order is seq_cst.
  void set_order(LabelId id, Order order) { labels_[id].order = order; }
  // Appends it to its actor's labels. If it has a location, `place` must follow.
  LabelId add(const Label& label);
  // Of `nobody`: it comes after both.
  LabelId gather(LabelId previous, LabelId source, EventId event, Time time);

  struct Effect {
    LabelId source = no_label;
    bool reads = false;
    bool writes = false;
    bool changes = false;
    detail::Bits value{};
  };
  // If it writes, it goes right after the write at `position`.
  void place(LabelId id, std::uint32_t position, const Effect& effect);
  void fulfil(LabelId early_read, LabelId write);

 private:
  // No access is longer, so each lies in at most two.
  static constexpr std::uint32_t granule = sizeof(detail::Bits);

  struct Entry {
    LocationId location;
    std::uint32_t next;  // In the same granule. Entry 0 ends the list.
  };

  // The later label has an edge to the earlier, or one at least as late.
  struct BackwardEdge {
    LabelId earlier;
    LabelId later;
  };

  LocationId add_location(Span bytes, std::span<const std::byte> memory);
  void insert_write(LabelId id, std::uint32_t position);

  std::vector<Label> labels_;
  std::vector<LabelId> last_;
  std::vector<LabelId> fences_;
  std::vector<BackwardEdge> backward_;
  std::vector<Location> locations_;  // They are reused, so that their vectors are allocated once.
  LocationId in_use_ = 0;
  std::vector<std::uint32_t> granules_;  // The first entry of each.
  std::vector<Entry> entries_{1};
};

}  // namespace heddle::model
