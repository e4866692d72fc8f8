// Submits the engine's executions to the sink: each in the orders of real time that a claim could
// fail in, and with a search for a livelock once one of them suggests it.
#pragma once

#include <cstdint>
#include <optional>

#include "model/search/cycles.hpp"
#include "model/search/moment_orders.hpp"

namespace heddle::model {

class Submitter {
 public:
  Submitter(Search& search, const TraceSink& sink, bool is_systematic)
      : search_{search}, engine_{search.engine}, sink_{sink}, is_systematic_{is_systematic} {}

  // While it is not, another job has the same executions judged, and only faults are submitted.
  bool submits_passes = true;

  // The engine's last execution has ended, and was made by `strategy` or on its behalf.
  Outcome submit(const Strategy& strategy);
  // The same, if its running order is the only one that it stands for.
  Outcome submit_as_run();
  // The next trace gets this fault too.
  void cast_doubt(Fault fault) { doubt_ = std::move(fault); }

  // It searches at most once. Unless that settles the scenario, the outcome is to go on.
  Outcome look_for_livelock(bool has_hit_limit);
  [[nodiscard]] Cycles::Found cycles() const { return cycles_.value_or(Cycles{}).found; }

  [[nodiscard]] std::uint64_t submitted() const { return submitted_; }
  [[nodiscard]] bool has_submitted_enough() const { return submitted_ >= search_.batch.repeats; }

 private:
  Outcome submit_doubtful_order();
  Outcome submit_every_order();
  Outcome submit_in(RealTime::Order order);
  Outcome send(const Trace& trace);

  Search& search_;
  Engine& engine_;
  const TraceSink& sink_;
  bool is_systematic_;
  RealTime real_time_;
  MomentOrders orders_;
  Plan plan_;       // Of the execution whose orders are being submitted.
  Plan reordered_;  // The same, in the order that is being submitted.
  std::uint64_t submitted_ = 0;
  std::optional<Fault> doubt_;
  std::optional<Cycles> cycles_;
  bool has_searched_all_cycles_ = false;
  bool has_confirmed_waits_ = false;
};

}  // namespace heddle::model
