// The order of seq_cst accesses and fences, as a constraint on a graph: RC11's relation psc must
// have no cycle (Lahav, Vafeiadis, Kang, Hur and Dreyer, "Repairing sequential consistency in
// C/C++11", 2017). With scopes, it relates only labels that are in scope.
//
// A new access happens before nothing, so its only edges out lead to the writes that it misses, or
// to fences after those. All that may lead back to it does so wherever it is placed, or else had a
// cycle already. So psc only sets a floor: the last write that the access must not miss.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/machines/weak/causality.hpp"

namespace heddle::model {

// Whether the order in which labels are made must be one that real time could have. Real time
// follows psc, except where psc has a cycle with program order and reads-from.
enum class RunningOrder : std::uint8_t { any, real_time };

class SeqCstOrder {
 public:
  SeqCstOrder(const Graph& graph, const Causality& causality)
      : graph_{graph}, causality_{causality} {}

  void clear() { has_weak_read_ = false; }
  // A read has been placed.
  void note_read(LabelId id);
  void note_weak_read() { has_weak_read_ = true; }

  // Whether psc may have a cycle with program order and reads-from.
  [[nodiscard]] bool may_contradict_reads() const { return has_weak_read_; }
  // Whether real time alone keeps the access from missing the latest write. It is the usual case.
  [[nodiscard]] bool must_meet_latest(LabelId access) const;
  // The floor of an access as if it had not been placed, if that is above `least`.
  std::uint32_t floor(LabelId access, std::uint32_t least, RunningOrder running);

  // Labels with an edge to `id`, which is seq_cst. With program order they imply all others. They
  // last until the next call of any function here.
  std::span<const LabelId> predecessors(LabelId id);
  bool is_acyclic();

 private:
  // For each actor, one more than its last label in a set that is closed under program order.
  using Frontier = std::vector<LabelId>;

  enum class Relation : std::uint8_t { psc, real_time };

  std::uint32_t floor_for(LabelId start, LabelId access, std::uint32_t least, LabelId horizon,
                          RunningOrder running);
  bool runs_after(LabelId write, LabelId other, LabelId horizon);
  [[nodiscard]] bool leads_to(LabelId write, LabelId fence, bool through_readers) const;
  void find_ancestors(LabelId id, bool is_placed, Relation relation, LabelId horizon,
                      Frontier& frontier);
  void find_predecessors(LabelId id, bool is_placed);
  void find_before_access(LabelId id, bool is_placed);
  void find_before_fence(LabelId id);
  void find_before_fence_at(LabelId id, const Location& location);
  void add_last(LabelId from, LabelId Label::*link, LabelId id);
  void add_fences_before(LabelId label, LabelId id);

  const Graph& graph_;
  const Causality& causality_;
  // Until a read meets another actor's write with no edge of psc between them, program order and
  // reads-from can close no cycle with psc.
  bool has_weak_read_ = false;
  std::vector<LabelId> found_;
  std::vector<LabelId> unvisited_;
  std::vector<LabelId> known_here_;
  Frontier by_psc_;
  Frontier by_real_time_;
  Frontier before_write_;
};

}  // namespace heddle::model
