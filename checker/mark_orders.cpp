// A mark must come after its actor's earlier marks, and after any whose interval ends before its
// own begins. The search is depth first through the linear extensions of that order.
#include "checker/mark_orders.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

namespace heddle {
namespace {

// In marks looked at. It is about 10 ms of work, since a run may ask for each of its rounds.
constexpr std::int64_t mark_search_budget = 2'000'000;

class MarkOrders {
 public:
  explicit MarkOrders(const Trace& trace) : reordered_{trace} {
    std::vector<Time> last_of(trace.operations.size());
    for (const Mark& mark : trace.marks) last_of[mark.operation] = mark.time;
    std::map<Actor, std::vector<Timed>> by_actor;
    for (const Mark& mark : trace.marks) {
      const Actor actor = trace.operations[mark.operation].actor;
      const auto slack =
          number(actor) < trace.ranks.size() ? trace.ranks[number(actor)].clock_uncertainty : 0;
      by_actor[actor].push_back({mark, Time{number(mark.time) - slack},
                                 Time{number(mark.time) + slack}, last_of[mark.operation]});
    }
    for (auto& [actor, marks] : by_actor) lanes_.push_back({std::move(marks)});
    count_ = trace.marks.size();
    reordered_.marks.clear();
  }

  OrderSearch search(const std::function<bool(const Trace&)>& fits) {
    for (bool is_first = true; is_first || budget_ > 0; is_first = false) {
      while (path_.size() < count_) take({candidates(), 0});
      budget_ -= std::ssize(path_) + std::ssize(reordered_.operations);
      if (fits(reordered_)) return OrderSearch::found;
      if (!take_another()) return OrderSearch::none;
    }
    return OrderSearch::too_many;
  }

 private:
  struct Timed {
    Mark mark;
    Time earliest;
    Time latest;
    Time last_of_operation;
  };
  // One actor's marks.
  struct Lane {
    std::vector<Timed> marks;
    std::size_t taken = 0;

    [[nodiscard]] const Timed& next() const { return marks[taken]; }
  };
  struct Choice {
    std::vector<Lane*> lanes;
    std::size_t chosen;
  };

  // Most claims are of exclusion, so the first order keeps each operation's marks together.
  std::vector<Lane*> candidates() {
    budget_ -= std::ssize(lanes_);
    std::vector<Lane*> open;
    Time soonest = Time::never;
    for (Lane& lane : lanes_) {
      if (lane.taken == lane.marks.size()) continue;
      open.push_back(&lane);
      soonest = std::min(soonest, lane.next().latest);
    }
    std::erase_if(open, [&](const Lane* lane) { return lane->next().earliest > soonest; });
    std::ranges::stable_sort(open, {}, [&](const Lane* lane) {
      const Timed& next = lane->next();
      const bool goes_on =
          !path_.empty() && reordered_.marks.back().operation == next.mark.operation;
      return std::tuple{!goes_on, next.last_of_operation, next.mark.time};
    });
    return open;
  }

  void take(Choice choice) {
    Lane& lane = *choice.lanes[choice.chosen];
    Mark mark = lane.next().mark;
    mark.time = lane.next().earliest;
    if (!path_.empty()) mark.time = std::max(mark.time, reordered_.marks.back().time);
    reordered_.marks.push_back(mark);
    ++lane.taken;
    path_.push_back(std::move(choice));
  }

  // Goes back to the last choice that has an alternative left, and takes that.
  bool take_another() {
    while (!path_.empty()) {
      Choice choice = std::move(path_.back());
      path_.pop_back();
      reordered_.marks.pop_back();
      --choice.lanes[choice.chosen]->taken;
      if (++choice.chosen == choice.lanes.size()) continue;
      take(std::move(choice));
      return true;
    }
    return false;
  }

  Trace reordered_;
  std::vector<Lane> lanes_;
  std::vector<Choice> path_;
  std::size_t count_ = 0;
  std::int64_t budget_ = mark_search_budget;
};

}  // namespace

OrderSearch search_mark_orders(const Trace& trace, const std::function<bool(const Trace&)>& fits) {
  return MarkOrders{trace}.search(fits);
}

}  // namespace heddle
