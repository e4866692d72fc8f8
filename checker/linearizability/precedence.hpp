// Decides whether orderings that a history's results demand can be met together with those of its
// timestamps and `seq`, in O(n log n), and explains a cycle if not. Direct checks are built on it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checker/linearizability/history.hpp"

namespace heddle {

class Precedence {
 public:
  using Index = History::Index;

  // `from` must take effect before `to`. `because` is an operation whose result shows it, if that
  // is not just `from`.
  struct Link {
    Index from;
    Index to;
    Index because = none;
  };

  explicit Precedence(const History& history) : history_{&history}, nodes_{history.size()} {}

  // A node that is no operation, through which many links can pass as one.
  Index add_moment() { return nodes_++; }
  void add(Link link) { links_.push_back(link); }

  // A pending operation counts only if `shown_by` gives an operation whose result shows that it
  // took effect. `explain` gives the clause for a link between two operations, from which any
  // moments have been cut out.
  Finding check(const std::function<Index(Index)>& shown_by,
                const std::function<std::string(const Link&)>& explain);

 private:
  void add_timestamps_and_seq(const std::function<Index(Index)>& shown_by);
  void index_links();
  [[nodiscard]] Index operation_on_a_cycle() const;
  // The cycle through `start` with the fewest operations, as indices of links.
  [[nodiscard]] std::vector<Index> shortest_cycle(Index start) const;

  const History* history_;
  Index nodes_;
  std::vector<Link> links_;
  std::vector<Index> first_out_;  // Node n's links are out_[first_out_[n] .. first_out_[n + 1]).
  std::vector<Index> out_;
};

}  // namespace heddle
