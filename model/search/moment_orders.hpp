// The orders of an execution's calls, returns and marks that real time permits. No strategy tells
// executions apart by those, so they are searched here, for each execution, without running it.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/trace_sink.hpp"
#include "model/engine/execution.hpp"
#include "model/search/real_time.hpp"

namespace heddle::model {

class MomentOrders {
 public:
  using Order = RealTime::Order;

  // `real_time` has loaded the execution, and must last as long as this is used. With `monitors`,
  // it keeps only the moments that they mind.
  void load(const Execution& execution, RealTime& real_time, Monitors* monitors);

  // One for each way to order calls against returns, and marks against those and each other. Or one
  // for each way to order all, if it `orders_like_moments`.
  Flow for_each(bool orders_like_moments, const std::function<Flow(Order)>& visit);

  enum class Found : std::uint8_t { none, doubtful, stopped };
  // Looks for one that the monitors do not accept. It goes on from each pair of their state and a
  // set of moments only once, and now and then asks whether it `must_stop`.
  Found find_doubtful(const std::function<bool()>& must_stop);
  [[nodiscard]] Order found() { return real_time_->one_order(chosen_); }

 private:
  // An event with a call, a return or a mark, or several.
  struct Point {
    EventId event;
    Traits traits{};
    std::uint32_t first_input = 0;
    std::uint32_t end_input = 0;
  };

  void count_points_before();
  [[nodiscard]] const Point* next_of(std::size_t actor) const;
  void take(std::size_t actor);
  void put_back(std::size_t actor);
  Flow extend(const std::function<Flow(Order)>& visit);
  Found search(Monitors::State state, Hash taken, const std::function<bool()>& must_stop);
  Found search_after(std::size_t actor, Monitors::State state, Hash taken,
                     const std::function<bool()>& must_stop);

  RealTime* real_time_ = nullptr;
  Monitors* monitors_ = nullptr;
  std::vector<std::vector<Point>> points_;  // Of each actor.
  std::size_t count_ = 0;
  std::vector<Monitors::Input> inputs_;
  std::vector<std::uint32_t> needed_;  // For each event and actor, its points that come first.
  std::vector<std::uint32_t> taken_;   // How many of each actor's points are in `chosen_`.
  std::vector<EventId> chosen_;
  std::vector<std::uint8_t> is_asleep_;  // For each depth and actor.

  absl::flat_hash_set<Hash, Hash::Low> searched_;
  absl::flat_hash_set<Hash, Hash::Low> accepted_;  // Whole sets of orders.
};

}  // namespace heddle::model
