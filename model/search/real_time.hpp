// The orders in real time that one execution graph permits: those that extend program order,
// reads-from, and the order of seq_cst. Where these have a cycle, it is broken at the access that
// is early or stale, so that every graph has an order.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/trace_sink.hpp"
#include "model/engine/plan.hpp"
#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

class RealTime {
 public:
  using Order = std::span<const EventId>;

  // Both are of the same execution. It keeps neither.
  void load(const Plan& plan, Consistency& consistency);
  // Also has each access come before the write that overwrote what it met, where it can.
  void avoid_stale_accesses(const Graph& graph);

  [[nodiscard]] bool permits_running_order() const { return !has_backward_edge_; }
  // The running order, if that is permitted.
  Order one_order();
  // One for each way to order calls against returns, and marks against those and each other.
  Flow for_each_order(const std::function<Flow(Order)>& visit);

 private:
  // An event with a call, a return or a mark.
  struct Moment {
    EventId event;
    Traits traits;
  };

  void order_phases(const Plan& plan);
  void order_seq_cst(Consistency& consistency);
  bool add_unless_cyclic(EventId first, EventId second);
  void append(EventId id);
  void count_moments_before();
  [[nodiscard]] bool can_come_next(std::size_t actor) const;
  Flow extend(std::size_t depth, const std::function<Flow(Order)>& visit);

  EventId size_ = 0;
  std::vector<std::vector<EventId>> before_;  // What each event comes after. They are reused.
  bool has_backward_edge_ = false;
  std::vector<EventId> order_;
  std::vector<std::uint8_t> is_appended_;

  std::vector<std::vector<Moment>> moments_;  // Of each actor.
  std::vector<std::uint32_t> needed_;  // For each event and actor, its moments that come first.
  std::vector<std::uint32_t> taken_;   // How many of each actor's moments are in `chosen_`.
  std::vector<EventId> chosen_;
  std::vector<std::uint8_t> is_asleep_;  // For each depth and actor.

  std::vector<LabelId> last_;  // Scratch space, for each actor.
  std::vector<std::pair<LabelId, LabelId>> backward_;
};

}  // namespace heddle::model
