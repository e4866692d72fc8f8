// Lends the engine's executions to the sink: each in the orders of real time that a claim could
// fail in, and with a search for a livelock once one of them suggests it.
#pragma once

#include <cstdint>
#include <optional>

#include "model/search/cycles.hpp"
#include "model/search/moment_orders.hpp"

namespace heddle::model {

class Lender {
 public:
  Lender(Search& search, const TraceSink& sink, bool is_systematic)
      : search_{search}, engine_{search.engine}, sink_{sink}, is_systematic_{is_systematic} {}

  // While it is not, another job has the same executions judged, and only faults are lent.
  bool is_lending = true;

  // The engine's last execution has ended, and was made by `strategy` or on its behalf.
  Outcome lend(const Strategy& strategy);
  // The same, if its running order is the only one that it stands for.
  Outcome lend_as_run();
  // The next trace gets this fault too.
  void cast_doubt(Fault fault) { doubt_ = std::move(fault); }

  // It searches at most once. Unless that settles the scenario, the outcome is to go on.
  Outcome look_for_livelock(bool has_hit_limit);
  [[nodiscard]] Cycles::Found cycles() const { return cycles_.value_or(Cycles{}).found; }

  [[nodiscard]] std::uint64_t lent() const { return lent_; }
  [[nodiscard]] bool has_lent_enough() const { return lent_ >= search_.batch.repeats; }

 private:
  Outcome lend_doubtful_order();
  Outcome lend_every_order();
  Outcome lend_in(RealTime::Order order);
  Outcome hand_over(const Trace& trace);

  Search& search_;
  Engine& engine_;
  const TraceSink& sink_;
  bool is_systematic_;
  RealTime real_time_;
  MomentOrders orders_;
  Plan plan_;       // Of the execution whose orders are being lent.
  Plan reordered_;  // The same, in the order that is being lent.
  std::uint64_t lent_ = 0;
  std::optional<Fault> doubt_;
  std::optional<Cycles> cycles_;
  bool has_searched_all_cycles_ = false;
  bool has_confirmed_waits_ = false;
};

}  // namespace heddle::model
