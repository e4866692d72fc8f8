#include "model/search/moment_orders.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

constexpr Traits calls{.is = 1, .minds = 2};
constexpr Traits returns{.is = 2, .minds = 1};
constexpr Traits marks{.is = 4, .minds = 7};

// Each of these tables is emptied when it is full, which costs only time.
constexpr std::size_t most_searched = std::size_t{1} << 20U;
constexpr std::size_t most_accepted = std::size_t{1} << 16U;
constexpr std::size_t searched_between_looks = 4096;

}  // namespace

void MomentOrders::load(const Execution& execution, RealTime& real_time, Monitors* monitors) {
  real_time_ = &real_time;
  monitors_ = monitors;
  for (auto& own : points_) own.clear();
  inputs_.clear();
  chosen_.clear();
  count_ = 0;
  std::size_t actors = 0;
  for (const auto& [event, at] : execution.moments) {
    if (monitors != nullptr && !monitors->minds(at.type)) continue;
    const std::size_t actor = number(owner_of(execution.plan[event].agent));
    actors = std::max(actors, actor + 1);
    if (points_.size() < actors) points_.resize(actors);
    auto& own = points_[actor];
    if (own.empty() || own.back().event != event) {
      own.push_back({.event = event, .first_input = static_cast<std::uint32_t>(inputs_.size())});
      ++count_;
    }
    own.back().traits |= at.type == MomentType::call   ? calls
                         : at.type == MomentType::mark ? marks
                                                       : returns;
    if (monitors != nullptr) inputs_.push_back(monitors->input_for(execution.trace, at));
    own.back().end_input = static_cast<std::uint32_t>(inputs_.size());
  }
  taken_.assign(actors, 0);
  count_points_before();
}

void MomentOrders::count_points_before() {
  const auto actors = taken_.size();
  needed_.assign(real_time_->size() * actors, 0);
  for (std::size_t actor = 0; actor < actors; ++actor) {
    std::uint32_t count = 0;
    for (const Point& point : points_[actor]) needed_[point.event * actors + actor] = ++count;
  }
  const auto count_for = [&](EventId id) {
    for (const EventId other : real_time_->before(id)) {
      for (std::size_t actor = 0; actor < actors; ++actor) {
        auto& count = needed_[id * actors + actor];
        count = std::max(count, needed_[other * actors + actor]);
      }
    }
  };
  if (real_time_->permits_running_order()) {
    for (EventId id = 0; id < real_time_->size(); ++id) count_for(id);
  } else {
    std::ranges::for_each(real_time_->one_order(), count_for);
  }
}

// Null unless it can come next.
const MomentOrders::Point* MomentOrders::next_of(std::size_t actor) const {
  if (taken_[actor] == points_[actor].size()) return nullptr;
  const Point& point = points_[actor][taken_[actor]];
  for (std::size_t other = 0; other < taken_.size(); ++other) {
    if (other != actor && needed_[point.event * taken_.size() + other] > taken_[other])
      return nullptr;
  }
  return &point;
}

void MomentOrders::take(std::size_t actor) {
  chosen_.push_back(points_[actor][taken_[actor]++].event);
}

void MomentOrders::put_back(std::size_t actor) {
  --taken_[actor];
  chosen_.pop_back();
}

Flow MomentOrders::for_each(bool orders_like_moments, const std::function<Flow(Order)>& visit) {
  for (auto& own : points_) {
    for (Point& point : own) point.traits = orders_like_moments ? marks : point.traits;
  }
  is_asleep_.assign((count_ + 1) * taken_.size(), 0);
  return extend(visit);
}

// A search with sleep sets (Godefroid, 1996): a point that has been tried here is not tried again
// until one that conflicts with it has come.
Flow MomentOrders::extend(const std::function<Flow(Order)>& visit) {
  if (chosen_.size() == count_) return visit(found());
  const auto actors = taken_.size();
  const auto here = std::span{is_asleep_}.subspan(chosen_.size() * actors, 2 * actors);
  for (std::size_t actor = 0; actor < actors; ++actor) {
    const Point* point = here[actor] == 0 ? next_of(actor) : nullptr;
    if (point == nullptr) continue;
    for (std::size_t other = 0; other < actors; ++other) {
      const bool stays =
          here[other] != 0 && !points_[other][taken_[other]].traits.conflicts_with(point->traits);
      here[actors + other] = stays ? 1 : 0;
    }
    take(actor);
    const Flow flow = extend(visit);
    put_back(actor);
    if (flow == Flow::stop) return flow;
    here[actor] = 1;
  }
  return Flow::go_on;
}

// Many executions differ only in their steps.
MomentOrders::Found MomentOrders::find_doubtful(const std::function<bool()>& must_stop) {
  Hash whole = Hash::of(monitors_->epoch());
  for (std::size_t actor = 0; actor < taken_.size(); ++actor) {
    for (const Point& point : points_[actor]) {
      for (auto n = point.first_input; n < point.end_input; ++n) whole.add(inputs_[n]);
      whole.add_bytes(
          std::as_bytes(std::span{needed_}.subspan(point.event * taken_.size(), taken_.size())));
    }
  }
  if (accepted_.contains(whole)) return Found::none;
  searched_.clear();
  const Found found = search(Monitors::initial, {}, must_stop);
  if (accepted_.size() == most_accepted) accepted_.clear();
  if (found == Found::none) accepted_.insert(whole);
  return found;
}

MomentOrders::Found MomentOrders::search(Monitors::State state, Hash taken,
                                         const std::function<bool()>& must_stop) {
  if (state == Monitors::doubtful || chosen_.size() == count_) {
    return monitors_->accepts(state) ? Found::none : Found::doubtful;
  }
  for (std::size_t actor = 0; monitors_->needs_only_the_tightest() && actor < taken_.size();
       ++actor) {
    const Point* point = next_of(actor);
    if (point != nullptr && point->traits.is == returns.is) {
      return search_after(actor, state, taken, must_stop);
    }
  }
  if (searched_.size() == most_searched) searched_.clear();
  if (!searched_.insert(Hash::of(taken, state)).second) return Found::none;
  if (searched_.size() % searched_between_looks == 0 && must_stop()) return Found::stopped;
  for (std::size_t actor = 0; actor < taken_.size(); ++actor) {
    if (next_of(actor) == nullptr) continue;
    const Found found = search_after(actor, state, taken, must_stop);
    if (found != Found::none) return found;
  }
  return Found::none;
}

MomentOrders::Found MomentOrders::search_after(std::size_t actor, Monitors::State state, Hash taken,
                                               const std::function<bool()>& must_stop) {
  const Point& point = points_[actor][taken_[actor]];
  for (auto n = point.first_input; n < point.end_input; ++n)
    state = monitors_->next(state, inputs_[n]);
  take(actor);
  const Found found = search(state, taken += Hash::of(point.event), must_stop);
  if (found == Found::none) put_back(actor);
  return found;
}

}  // namespace heddle::model
