#include "checker/linearizability/happens_before.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/text.hpp"
#include "checker/linearizability/partial_order.hpp"
#include "checker/linearizability/state_space.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_operations_to_pare = 64;
constexpr std::size_t most_operations_named = 4;
constexpr std::uint64_t steps_between_looks = 1024;

enum class Outcome : std::uint8_t { linearized, stuck, out_of_time, out_of_memory };

// A depth-first search over how many operations of each chain have been ordered, and the spec's
// state. It tries the earliest call first, since a history is usually close to linearizable.
class CutSearch {
 public:
  CutSearch(const Trace& trace, const Criteria& criteria, const PartialOrder& order,
            std::span<const std::uint32_t> ops, std::span<const std::uint32_t> members,
            const Deadline& deadline)
      : trace_{trace},
        criteria_{criteria},
        order_{order},
        ops_{ops},
        deadline_{deadline},
        states_{criteria.spec->spec.start(criteria.settings)},
        chains_{order.chains_among(members)} {}

  // `has_any_result` is for each of the trace's operations.
  Outcome run(const std::vector<bool>& has_any_result) {
    absl::flat_hash_set<Cut> seen;
    std::vector<Cut> unvisited{Cut(chains_.size() + 1, 0)};
    const auto bytes_of_a_cut = 2 * (sizeof(Cut) + sizeof(std::uint32_t) * (chains_.size() + 5));
    furthest_ = unvisited.back();
    for (std::uint64_t steps = 1; !unvisited.empty(); ++steps) {
      if (steps % steps_between_looks == 0 && deadline_.passed()) return Outcome::out_of_time;
      if (seen.size() * bytes_of_a_cut + states_.bytes() > criteria_.bytes) {
        return Outcome::out_of_memory;
      }
      const Cut cut = std::move(unvisited.back());
      unvisited.pop_back();
      if (is_complete(cut)) return Outcome::linearized;
      if (length_of(cut) > length_of(furthest_)) furthest_ = cut;
      for (Cut& next : successors(cut, has_any_result)) {
        if (seen.insert(next).second) unvisited.push_back(std::move(next));
      }
    }
    return Outcome::stuck;
  }

  // The operations of which none could come next, where the last run got furthest.
  [[nodiscard]] std::vector<std::uint32_t> frontier() const {
    std::vector<std::uint32_t> operations;
    for (const std::size_t chain : ready_in(furthest_))
      operations.push_back(next(furthest_, chain));
    return operations;
  }

 private:
  // A count for each chain, and then the state.
  using Cut = std::vector<std::uint32_t>;

  static std::size_t length_of(const Cut& cut) {
    return std::accumulate(cut.begin(), std::prev(cut.end()), std::size_t{0});
  }
  [[nodiscard]] std::uint32_t next(const Cut& cut, std::size_t chain) const {
    return cut[chain] < chains_[chain].size() ? chains_[chain][cut[chain]] : none;
  }

  // A pending operation ends its chain, and need not have happened.
  [[nodiscard]] bool is_complete(const Cut& cut) const {
    for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
      if (next(cut, chain) != none && !trace_.operations[next(cut, chain)].pending()) return false;
    }
    return true;
  }

  // The latest call comes first.
  [[nodiscard]] std::vector<std::size_t> ready_in(const Cut& cut) const {
    std::vector<std::size_t> ready;
    for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
      const auto own = next(cut, chain);
      bool is_ready = own != none;
      for (std::size_t other = 0; is_ready && order_.joins_chains() && other < chains_.size();
           ++other) {
        is_ready =
            other == chain || next(cut, other) == none || !order_.precedes(next(cut, other), own);
      }
      if (is_ready) ready.push_back(chain);
    }
    std::ranges::sort(ready, std::greater{}, [&](std::size_t chain) {
      return trace_.operations[next(cut, chain)].called;
    });
    return ready;
  }

  std::vector<Cut> successors(const Cut& cut, const std::vector<bool>& has_any_result) {
    std::vector<Cut> cuts;
    std::vector<StateSpace::Id> states;
    for (const std::size_t chain : ready_in(cut)) {
      const Operation& operation = trace_.operations[next(cut, chain)];
      states.clear();
      states_.successors(cut.back(),
                         {operation, ops_[operation.name],
                          operation.pending() || has_any_result[next(cut, chain)]},
                         states);
      for (const StateSpace::Id state : states) {
        ++cuts.emplace_back(cut)[chain];
        cuts.back().back() = state;
      }
    }
    return cuts;
  }

  const Trace& trace_;
  const Criteria& criteria_;
  const PartialOrder& order_;
  std::span<const std::uint32_t> ops_;
  const Deadline& deadline_;
  StateSpace states_;
  std::vector<std::vector<std::uint32_t>> chains_;
  Cut furthest_;
};

// The operations whose results are needed: it stays stuck if any other may return anything.
std::vector<std::uint32_t> witness_of(CutSearch& search, const Trace& trace,
                                      std::span<const std::uint32_t> members) {
  auto frontier = search.frontier();
  if (members.size() > most_operations_to_pare) return frontier;
  std::vector<bool> has_any_result(trace.operations.size());
  std::vector<std::uint32_t> needed;
  for (const auto member : members) {
    has_any_result[member] = true;
    if (search.run(has_any_result) == Outcome::stuck) continue;
    has_any_result[member] = false;
    needed.push_back(member);
  }
  return needed.empty() ? frontier : needed;
}

Finding violation(const Trace& trace, std::vector<std::uint32_t> witness) {
  std::vector<std::string> named;
  for (const auto index :
       std::span{witness}.first(std::min(witness.size(), most_operations_named))) {
    const Operation& operation = trace.operations[index];
    named.push_back(
        fmt::format("{} on {}", describe(trace, operation), describe(trace, operation.actor)));
  }
  if (witness.size() > named.size())
    named.push_back(counted(witness.size() - named.size(), "other"));
  return {
      .verdict = Verdict::violated,
      .kind = Kind::not_linearizable,
      .message = fmt::format("No order of the operations that keeps happens-before explains {}.",
                             listed(named, "and")),
      .cause = "no order keeps happens-before",
      .witness = std::move(witness)};
}

}  // namespace

Finding linearize_by_happens_before(const Trace& trace, const Criteria& criteria, bool explained) {
  const auto ops = match_signatures(trace, criteria);
  const PartialOrder order{trace};
  const Deadline deadline{criteria.time, criteria.stop};
  const std::vector<bool> none_has_any_result(trace.operations.size());
  Finding finding;
  for (const auto& members : checked_by_key(trace, criteria, ops)) {
    CutSearch search{trace, criteria, order, ops, members, deadline};
    const Outcome outcome = search.run(none_has_any_result);
    if (outcome == Outcome::stuck) {
      return violation(trace, explained ? witness_of(search, trace, members) : search.frontier());
    }
    if (outcome == Outcome::linearized) continue;
    finding = {.verdict = Verdict::inconclusive,
               .message = fmt::format(
                   "The history is not linearizable in real time, and the search for an order that "
                   "keeps only happens-before reached its limit ({}).",
                   outcome == Outcome::out_of_time ? "--time" : "--memory")};
  }
  return finding;
}

bool time_keeps_happens_before(const Trace& trace) {
  return std::ranges::all_of(trace.happens_before, [&](HappensBefore edge) {
    return trace.operations[edge.earlier].precedes(trace.operations[edge.later]);
  });
}

}  // namespace heddle
