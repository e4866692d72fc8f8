// Happens-before in an execution graph, under scoped release and acquire, kept as vector clocks
// (Lustig, Sahasrabuddhe and Giroux, "A formal analysis of the NVIDIA PTX memory consistency
// model", 2019).
//
// A write carries the releases that it stands for. An acquire takes in only those that are in scope
// with it. A clock has an entry only for actors whose release someone has acquired, and labels
// share a clock until an acquire changes it, so actors that never synchronise cost nothing here.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/action.hpp"
#include "model/machines/weak/graph.hpp"
#include "runtime/placement.hpp"

namespace heddle::model {

// PTX promises more than C++20 in five ways. A failed compare-and-swap writes back what it read. A
// release covers its actor's later stores to that location, and an acquire its earlier loads. Of
// two seq_cst fences in scope, one happens before the other. A write that an atomic has read is in
// no race with what happens after that read.
enum class Rules : std::uint8_t { cpp, ptx };

class Causality {
 public:
  Causality(const Graph& graph, Rules rules) : graph_{graph}, rules_{rules} {}

  void clear();
  // In the order of the actors' numbers.
  void add_actor(Placement placement);
  // Before it has a label.
  void place(Actor actor, Placement placement);

  [[nodiscard]] bool is_ptx() const { return rules_ == Rules::ptx; }
  [[nodiscard]] const Placement& placement_of(Actor actor) const {
    return placements_[number(actor)];
  }
  // The narrowest scope that holds both.
  [[nodiscard]] Scope scope_between(Actor a, Actor b) const {
    const Placement& one = placement_of(a);
    const Placement& other = placement_of(b);
    if (one.device != other.device) return Scope::system;
    return one.block == other.block ? Scope::block : Scope::device;
  }
  [[nodiscard]] Scope scope_of_all() const { return scope_of_all_; }
  // Whether each one's scope holds the other. Of two atomics, PTX says that they are morally
  // strong.
  [[nodiscard]] bool in_scope(LabelId a, LabelId b) const {
    const Scope narrower = std::min(graph_[a].scope, graph_[b].scope);
    return narrower >= scope_of_all_ || narrower >= scope_between(graph_[a].actor, graph_[b].actor);
  }

  // Works out what happens before a label, from what is known of those that it follows.
  void derive(LabelId id);

  // Whether `first` is `second` or happens before it. `second` may be no_label.
  [[nodiscard]] bool orders(LabelId first, LabelId second) const {
    if (second == no_label) return false;
    if (graph_[first].actor == graph_[second].actor) return first <= second;
    return contains(knowledge_[second].clock, first);
  }
  // Whether a label of `actor`, from `first` on, happens before that of another.
  [[nodiscard]] bool knows_of(LabelId others, Actor actor, LabelId first) const {
    const Slice clock = knowledge_[others].clock;
    const auto entry = entries_[number(actor)];
    return entry < clock.size && first < clocks_[clock.first + entry];
  }
  // Visits the last label of each other actor that happens before `id`.
  template <class Visit>
  void for_each_known(LabelId id, Visit visit) const {
    const Slice clock = knowledge_[id].clock;
    for (const LabelId end : std::span{clocks_}.subspan(clock.first, clock.size)) {
      if (end != 0 && graph_[end - 1].actor != graph_[id].actor) visit(end - 1);
    }
  }
  // Whether a read that acquires could synchronise through this write.
  [[nodiscard]] bool carries_a_release(LabelId write) const {
    return knowledge_[write].carried.size > 0;
  }

 private:
  static constexpr std::uint32_t no_entry = std::numeric_limits<std::uint32_t>::max();

  // A part of `clocks_` or `releases_`. It never changes, so a copy is free.
  struct Slice {
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };
  // A set of labels that release. If it has just one, `first` is that label.
  using Releases = Slice;

  struct Knowledge {
    Slice clock;
    Releases released;       // By its actor's fences so far.
    Releases observed;       // By its actor's reads so far, for a fence to acquire.
    Releases carried;        // By this write.
    Releases released_here;  // By its actor's writes of this location, on PTX.
    Releases observed_here;  // By its actor's reads of this location, on PTX.
  };

  [[nodiscard]] bool contains(Slice clock, LabelId id) const {
    const auto entry = entries_[number(graph_[id].actor)];
    return entry < clock.size && id < clocks_[clock.first + entry];
  }
  [[nodiscard]] LabelId member(Releases set, std::uint32_t n) const {
    return set.size == 1 ? set.first : releases_[set.first + n];
  }
  void derive_fence(LabelId id, Knowledge& known);
  void derive_access(LabelId id, Knowledge& known);
  void join(LabelId id, Knowledge& known, LabelId earlier);
  bool acquire(LabelId id, Knowledge& known, Releases found);
  Releases merge(Releases a, Releases b);

  const Graph& graph_;
  Rules rules_;
  std::vector<Placement> placements_;
  Scope scope_of_all_ = Scope::block;
  std::vector<Knowledge> knowledge_;    // Of each label.
  std::vector<std::uint32_t> entries_;  // Where each actor is in a clock.
  std::uint32_t entries_in_use_ = 0;
  std::vector<LabelId> clocks_;    // One more than the last label that is contained.
  std::vector<LabelId> releases_;  // Each set is sorted by actor and scope.
};

}  // namespace heddle::model
