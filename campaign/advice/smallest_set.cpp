#include "campaign/advice/smallest_set.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <span>

namespace heddle::advice {
namespace {

using Items = std::vector<std::size_t>;

// By branch and bound.
class HittingSet {
 public:
  HittingSet(const std::vector<unsigned>& weights, const std::vector<Items>& demands,
             const Deadline& deadline)
      : weights_{weights}, demands_{demands}, deadline_{deadline} {
    extend({});
  }

  Subset cheapest;

 private:
  using Cost = std::pair<std::size_t, unsigned>;

  // A branch leaves out the items of the branches before it, so no set comes twice.
  void extend(Cost cost) {
    const auto unmet = std::ranges::find_if(demands_, [&](const Items& demand) {
      return std::ranges::none_of(demand, [&](std::size_t item) { return chosen_[item]; });
    });
    if (unmet == demands_.end()) {
      least_ = cost;
      cheapest = chosen_;
      return;
    }
    const Subset barred_before = is_barred_;
    for (const std::size_t item : *unmet) {
      const Cost more{cost.first + 1, cost.second + weights_[item]};
      if (is_barred_[item] || more >= least_ || deadline_.passed()) continue;
      chosen_[item] = true;
      extend(more);
      chosen_[item] = false;
      is_barred_[item] = true;
    }
    is_barred_ = barred_before;
  }

  const std::vector<unsigned>& weights_;
  const std::vector<Items>& demands_;
  const Deadline& deadline_;
  Subset chosen_ = Subset(weights_.size());
  Subset is_barred_ = Subset(weights_.size());
  Cost least_{std::numeric_limits<std::size_t>::max(), 0};
};

// Adds what it can of `rest` to `failing`, by halves, and the others to `demand`.
void grow(Subset& failing, std::span<const std::size_t> rest, const IsEnough& is_enough,
          Items& demand) {
  Subset larger = failing;
  for (const std::size_t item : rest) larger[item] = true;
  if (rest.empty() || !is_enough(larger)) {
    failing = std::move(larger);
  } else if (rest.size() == 1) {
    demand.push_back(rest.front());
  } else {
    grow(failing, rest.first(rest.size() / 2), is_enough, demand);
    grow(failing, rest.subspan(rest.size() / 2), is_enough, demand);
  }
}

}  // namespace

std::optional<Subset> smallest_set(const std::vector<unsigned>& weights, const Refute& refute,
                                   const Deadline& deadline) {
  std::vector<Items> demands;
  for (;;) {
    Subset tried = HittingSet{weights, demands, deadline}.cheapest;
    if (deadline.passed()) return std::nullopt;
    const auto is_enough = refute(tried);
    if (!is_enough) return tried;
    Items rest;
    for (std::size_t item = 0; item < tried.size(); ++item) {
      if (!tried[item]) rest.push_back(item);
    }
    grow(
        tried, rest, [&](const Subset& set) { return !deadline.passed() && (*is_enough)(set); },
        demands.emplace_back());
    if (demands.back().empty()) return std::nullopt;
  }
}

}  // namespace heddle::advice
