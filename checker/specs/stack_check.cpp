// The direct check for a stack whose values differ.
//
// The times at which values are certainly on the stack join into stretches. The stack is not empty
// within a stretch, so one of its values lies at the bottom throughout: one whose push can come
// before the stretch and whose pop after it. Any such value will do, since it then constrains no
// other. The history is linearizable if and only if all values can be taken away like that, and
// each pop that found nothing has a moment outside the stretches. A segment tree makes that
// O(n log n).
//
// Pending pops are tried twice. If there is a violation even when each value that is left may use
// the earliest, it is real. If there is none when each has its own, the history holds. In between,
// the search takes over.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <queue>

#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/stays.hpp"

namespace heddle {
namespace {

using Index = History::Index;
constexpr Time dawn{std::numeric_limits<std::int64_t>::min()};

// Some brackets in a row.
struct Run {
  std::int32_t rise = 0;
  std::int32_t lowest = 1 << 30;  // The least depth after any of them.
  Index bid = 0;                  // The highest.
};
constexpr Run opening{1, 1};
constexpr Run closing{-1, -1};

// A row of brackets, which can be taken out. An opening one may bid for the bottom.
class Brackets {
 public:
  template <class RunAt>
  Brackets(std::size_t count, RunAt run_at) : leaves_{std::bit_ceil(count)}, runs_(2 * leaves_) {
    for (std::size_t at = 0; at < count; ++at) runs_[leaves_ + at] = run_at(at);
    for (auto node = leaves_; node-- > 1;) runs_[node] = join(runs_[2 * node], runs_[2 * node + 1]);
  }

  [[nodiscard]] bool has(std::size_t at) const { return runs_[leaves_ + at].rise != 0; }

  void set(std::size_t at, Run run) {
    for (auto node = leaves_ + at; node > 0; node /= 2) {
      runs_[node] = run;
      run = node % 2 == 0 ? join(run, runs_[node + 1]) : join(runs_[node - 1], run);
    }
  }

  // Where the depth first comes back to zero, and the highest bid before there.
  [[nodiscard]] std::pair<std::size_t, Index> first_stretch() const {
    Run before;
    std::size_t node = 1;
    while (node < leaves_) {
      node *= 2;
      if (before.rise + runs_[node].lowest > 0) before = join(before, runs_[node++]);
    }
    return {node - leaves_, before.bid};
  }

 private:
  static Run join(const Run& a, const Run& b) {
    return {a.rise + b.rise, std::min(a.lowest, a.rise + b.lowest), std::max(a.bid, b.bid)};
  }

  std::size_t leaves_;
  std::vector<Run> runs_;
};

// Gives the stays of a stretch that has no bottom, or none. `stays` make up one stretch.
std::vector<Stay> peel(const std::vector<Stay>& stays) {
  const auto count = static_cast<Index>(stays.size());
  // Brackets from `count` on open. At one timestamp a stay ends before the next begins.
  const auto time_of = [&](Index b) {
    return b < count ? stays[b].take_call : stays[b - count].put_return;
  };
  const auto row = order_of(2 * count, time_of);
  const auto by_push = order_of(count, [&](Index n) { return stays[n].put_call; });
  const auto by_pop = order_of(count, [&](Index n) { return stays[n].take_return; });
  std::vector<Index> place(row.size());
  std::vector<Index> bid(count);
  for (Index at = 0; at < row.size(); ++at) place[row[at]] = at;
  for (Index rank = 0; rank < count; ++rank) bid[by_pop[rank]] = rank + 1;

  Brackets brackets{row.size(),
                    [&](std::size_t at) { return row[at] < count ? closing : opening; }};
  auto next = by_push.begin();
  for (std::size_t first = 0; first < row.size(); ++first) {
    while (brackets.has(first)) {
      for (; next != by_push.end() && stays[*next].put_call <= time_of(row[first]); ++next) {
        brackets.set(place[count + *next], {1, 1, bid[*next]});
      }
      const auto [last, highest] = brackets.first_stretch();
      const Index bottom = by_pop[highest - 1];
      if (stays[bottom].take_return < time_of(row[last])) {
        std::vector<Stay> stuck;
        for (auto at = first; at < last; ++at) {
          if (brackets.has(at) && row[at] >= count) stuck.push_back(stays[row[at] - count]);
        }
        return stuck;
      }
      brackets.set(place[bottom], {});
      brackets.set(place[count + bottom], {});
    }
  }
  return {};
}

// A value whose push and pop overlap can come and go at once.
std::vector<Stay> bottomless_stretch(const Stays& stays) {
  std::vector<Stay> stretch;
  Time end = dawn;
  for (const Stay& stay : stays.all()) {
    if (stay.put_return >= stay.take_call) continue;
    if (stay.put_return >= end) {
      if (auto stuck = stretch.size() > 1 ? peel(stretch) : std::vector<Stay>{}; !stuck.empty()) {
        return stuck;
      }
      stretch.clear();
    }
    stretch.push_back(stay);
    end = std::max(end, stay.take_call);
  }
  return stretch.empty() ? stretch : peel(stretch);
}

// In a chain, each stay begins and ends after the one before.
bool has_bottom(std::span<const Stay> chain) {
  return std::ranges::any_of(chain, [&](const Stay& stay) {
    return stay.put_call <= chain.front().put_return && stay.take_return >= chain.back().take_call;
  });
}

Finding explain(const Stays& stays, const std::vector<Stay>& stretch) {
  constexpr std::size_t longest_tried = 8;
  const Time end = std::ranges::max(stretch, {}, &Stay::take_call).take_call;
  const auto whole =
      chain_over(stretch, Time{number(stretch.front().put_return) + 1}, Time{number(end) - 1});
  std::span chain{whole};
  for (std::size_t length = 2; length < std::min(chain.size(), longest_tried); ++length) {
    for (std::size_t at = 0; at + length <= chain.size(); ++at) {
      if (!has_bottom(chain.subspan(at, length))) chain = chain.subspan(at, length);
    }
  }
  if (chain.size() == 2) return stays.overtaken(chain[0], chain[1], "later");
  return stays.violation(
      "no bottom", chain,
      fmt::format("The stays of {} on the stack overlap in a chain, so one lay beneath the rest, "
                  "but none was both pushed early enough and popped late enough",
                  stays.values_of(chain)));
}

// The unended stays, those first that seem to be in the way soonest: of a value beneath, or of a
// pop that found nothing. It is only a guess, which the check then tries.
std::vector<Index> by_urgency(const Stays& stays, const History& history) {
  const auto& all = stays.all();
  auto unended = stays.unended();
  std::ranges::stable_sort(unended, {}, [&](Index n) { return all[n].put_call; });
  using Need = std::pair<Time, Time>;  // The return and the call of a pop.
  std::priority_queue<Need, std::vector<Need>, std::greater<>> needs;
  for (const Index i : stays.empty_takes()) needs.emplace(history[i].returned, history[i].called);
  std::vector<Time> deadline(all.size());
  auto beneath = all.begin();
  for (const Index n : unended) {
    for (; beneath != all.end() && beneath->put_return < all[n].put_call; ++beneath) {
      if (beneath->take != none) needs.emplace(beneath->take_return, beneath->take_call);
    }
    while (!needs.empty() && needs.top().second <= all[n].put_return) needs.pop();
    deadline[n] = needs.empty() ? Time::never : needs.top().first;
  }
  std::ranges::stable_sort(unended, {}, [&](Index n) { return deadline[n]; });
  return unended;
}

std::optional<Finding> find_violation(const Stays& stays) {
  if (const auto stretch = bottomless_stretch(stays); !stretch.empty()) {
    return explain(stays, stretch);
  }
  return stays.check_empty_takes();
}

}  // namespace

std::optional<Finding> check_stack(const History& history) {
  Stays stays{history, {"stack", "pushed", "popped"}};
  if (stays.has_repeats()) return check_unique_values(history, check_stack);
  if (stays.mismatch()) return stays.mismatch();
  const auto& pops = stays.pending_takes();
  const auto unended = pops.empty() ? std::vector<Index>{} : by_urgency(stays, history);
  for (const Index n : unended) stays.end_from(n, pops.front());
  if (auto finding = find_violation(stays)) return finding;
  if (unended.size() > 1) {
    for (std::size_t n = 0; n < unended.size(); ++n) {
      stays.end_from(unended[n], n < pops.size() ? pops[n] : Time::never);
    }
    if (find_violation(stays)) return std::nullopt;
  }
  return holds_by_timestamps(history);
}

}  // namespace heddle
