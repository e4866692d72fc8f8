// The orders in real time that one execution permits. For a graph they are those that extend
// program order, reads-from, and the order of seq_cst. Where these have a cycle, it is broken at
// the access that is early or stale, so that every graph has an order. On any other machine they
// are those that keep causes and conflicts.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/engine/plan.hpp"
#include "model/machines/weak/consistency.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {

class RealTime {
 public:
  using Order = std::span<const EventId>;

  // Both are of the same execution. It keeps neither.
  void load(const Plan& plan, Consistency& consistency);
  void load(const Plan& plan, const Strategy& strategy);
  // Also has each access come before the write that overwrote what it met, where it can.
  void avoid_stale_accesses(const Graph& graph);

  [[nodiscard]] EventId size() const { return size_; }
  // Events that come before it, and imply all others that do.
  [[nodiscard]] std::span<const EventId> before(EventId id) const { return before_[id]; }
  [[nodiscard]] bool permits_running_order() const { return !has_backward_edge_; }
  // It has `first` in that order and as early as can be. The rest keep their running order.
  Order one_order(Order first = {});

 private:
  void load(const Plan& plan);
  void order_seq_cst(Consistency& consistency);
  bool add_unless_cyclic(EventId first, EventId second);
  void append(EventId id);

  EventId size_ = 0;
  std::vector<std::vector<EventId>> before_;  // They are reused.
  bool has_backward_edge_ = false;
  std::vector<EventId> order_;
  std::vector<std::uint8_t> is_appended_;

  std::vector<LabelId> last_;  // Scratch space, for each actor.
  std::vector<std::pair<LabelId, LabelId>> backward_;
};

}  // namespace heddle::model
