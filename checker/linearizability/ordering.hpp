// A total order of a history's operations that agrees with its timestamps and `seq`, and is
// rearranged to meet demands of the form "one of these pairs must change places".
//
// A choice between pairs is kept as a link, until a later demand cannot be met. Then only the
// latest choice to blame is reversed, and what rested on it is forgotten: Ginsberg's dynamic
// backtracking (1993). That ends, and refutes the demands only if no order meets them all. The
// order follows the links as in Marchetti-Spaccamela, Nanni and Rohnert, "Maintaining a topological
// order under edge insertions" (1996), which moves only what lies between the two ends.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/search.hpp"

namespace heddle {

// Its nodes are the operations, then `end()`, then any extra pending operations. A pending one that
// stands after `end()` has no effect.
class Ordering {
 public:
  using Index = History::Index;

  struct Before {
    Index first;
    Index second;
  };
  enum class Outcome : std::uint8_t { settled, refuted, unknown };

  // `start` has each node once, and agrees with the timestamps. The extra operations may take
  // effect from `extras_called`.
  Ordering(const History& history, std::vector<Index> start, const SearchLimits& limits,
           Time extras_called = Time::never);

  // A start, with each operation at the time that `guess` gives, which is between its timestamps.
  static std::vector<Index> guessed(const History& history,
                                    const std::function<Time(Index)>& guess);
  // Halfway between its timestamps, or never if it is pending.
  static Time middle(const Operation& operation);

  [[nodiscard]] Index end() const { return history_.size(); }
  [[nodiscard]] const std::vector<Index>& nodes() const { return order_; }
  [[nodiscard]] std::vector<Index> effective() const {
    return {order_.begin(), order_.begin() + place_[end()]};
  }
  [[nodiscard]] Index place(Index node) const { return place_[node]; }
  [[nodiscard]] bool has_effect(Index node) const { return place_[node] < place_[end()]; }
  // Whether the timestamps allow it.
  [[nodiscard]] bool may(Before way) const { return called_[way.first] <= returned_[way.second]; }

  // Runs `review` until it demands nothing. It must make a demand if the order is wrong.
  Outcome settle(const std::function<void()>& review);
  // Every right order has one of `ways`, as the results of the operations in `about` show.
  void demand(std::span<const Before> ways, std::span<const Index> about);
  // Counts a review's own work, and gives whether it should go on.
  bool spend(std::uint64_t steps);

  // Once refuted: the operations that the proof rests on. The first is that of the last demand.
  [[nodiscard]] std::vector<Index> culprits() const;
  // Whether its effective operations pass the spec, the timestamps and `seq`, checked afresh.
  [[nodiscard]] bool is_linearization() const;

 private:
  // Why something is so.
  struct Grounds {
    std::vector<Index> choices{};  // The links that were chosen, in rising order.
    std::vector<Index> links{};
    std::vector<Index> operations{};

    void add(const Grounds& more);
  };
  struct Link {
    Before way;
    Index grounds = none;  // A link without is one of `seq`, or else a choice.
    bool is_choice = false;
    bool is_dropped = false;
  };
  // How a scan got to a node.
  struct Reach {
    std::uint64_t scan = 0;
    Index from = none;
    Index link = none;        // Or else by the timestamps.
    Index latest_choice = 0;  // On the path, plus one.
  };
  using LinkList = absl::InlinedVector<Index, 4>;

  [[nodiscard]] bool is_met(Before way) const { return place_[way.first] < place_[way.second]; }
  [[nodiscard]] Index latest_choice(Index link) const;
  void link_seq();
  void review_pending_seq();
  bool find_descendants(Before way);
  void find_ancestors(Before way);
  bool is_possible(Before way, Grounds& why_not);
  void add_link(Before way, bool is_choice, std::optional<Grounds> grounds);
  void shift(Before way);
  void backtrack(Grounds conflict);
  void drop(Index link);

  const History& history_;
  SearchLimits limits_;
  std::vector<Time> called_;
  std::vector<Time> returned_;
  std::vector<Index> order_;
  std::vector<Index> place_;

  std::vector<Link> links_;
  std::vector<Grounds> grounds_;
  std::vector<LinkList> into_;
  std::vector<LinkList> out_of_;
  std::vector<LinkList> resting_on_;  // For each link that is a choice.

  std::vector<Reach> reach_;
  std::uint64_t scans_ = 0;
  std::vector<Index> moved_;
  std::vector<Before> ways_;

  std::uint64_t demands_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t next_check_ = 0;
  std::uint64_t bytes_ = 0;
  bool is_spent_ = false;
  std::optional<Grounds> refutation_;
};

// The violation that a refuted ordering has shown, if each of its demands was exact.
Finding no_order(const History& history, const Ordering& ordering);

}  // namespace heddle
