#include "tests/support/histories.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "campaign/criteria.hpp"
#include "checker/linearizability/state_space.hpp"
#include "core/settings.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

struct BruteForce {
  const Trace& trace;
  std::vector<std::uint32_t> ops;
  StateSpace& states;
  std::set<std::pair<StateSpace::Id, std::uint32_t>> tried{};

  [[nodiscard]] static bool must_precede(const Operation& a, const Operation& b) {
    const bool have_seq = a.seq != Operation::no_seq && b.seq != Operation::no_seq;
    return a.precedes(b) || (have_seq && a.actor == b.actor && a.seq < b.seq);
  }

  // `left` has a bit for each operation that must still take effect.
  bool can_finish(StateSpace::Id state, std::uint32_t left) {
    if (!tried.emplace(state, left).second) return false;
    const auto& all = trace.operations;
    const auto is_left = [&](std::size_t i) { return ((left >> i) & 1U) != 0; };
    for (std::size_t i = 0; i < all.size(); ++i) {
      bool is_next = is_left(i);
      for (std::size_t j = 0; j < all.size(); ++j) {
        is_next = is_next && !(is_left(j) && must_precede(all[j], all[i]));
      }
      std::vector<StateSpace::Id> outcomes;
      if (is_next) states.successors(state, {all[i], ops[all[i].name], all[i].pending()}, outcomes);
      for (const auto outcome : outcomes) {
        if (can_finish(outcome, left & ~(1U << i))) return true;
      }
    }
    return left == 0;
  }
};

// A txn has no one right result, so each of its reads is given what the latest write left.
std::string result_of_txn(Value steps, const std::string& initial,
                          std::map<std::string, std::string>& cells) {
  std::vector<std::string> done;
  for (const Value step : steps.items()) {
    auto& cell = cells.try_emplace(step[1].json(), initial).first->second;
    if (step[0].text() == "write") cell = step[2].json();
    done.push_back(fmt::format("[{},{},{}]", step[0].json(), step[1].json(), cell));
  }
  return fmt::format("[{}]", fmt::join(done, ","));
}

// Each operation's result if they run in about the order of the file, as JSON, or "" for none.
std::vector<std::string> draw_results(Random& random, const Trace& trace,
                                      const Criteria& criteria) {
  const auto count = trace.operations.size();
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (auto swaps = random.below(4); swaps-- > 0;) {
    const auto at = random.below(count);
    std::swap(order[at], order[std::min<std::size_t>(at + random.below(5), count - 1)]);
  }
  const auto ops = match_signatures(trace, criteria);
  StateSpace states{criteria.spec->spec.start(criteria.settings)};
  std::vector<std::string> results(count);
  std::map<std::string, std::string> cells;
  auto state = StateSpace::initial;
  for (const auto i : order) {
    const Attempt attempt{trace.operations[i], ops[trace.operations[i].name], true};
    std::vector<StateSpace::Id> next;
    std::vector<std::string> right;
    states.successors(state, attempt, next);
    states.right_results(state, attempt, right);
    if (next.empty()) continue;
    const auto outcome = random.below(next.size());
    const bool is_txn = trace.names[attempt.operation.name] == "txn";
    results[i] = is_txn
                     ? result_of_txn(attempt.operation.arg, criteria.settings.text("init"), cells)
                     : right[outcome];
    if (random.below(4 * count) != 0) state = next[outcome];  // Else its effect is lost.
  }
  return results;
}

}  // namespace

Criteria criteria_named(const std::string& spec, const Settings& given) {
  const auto known = spec_named(spec);
  return {.spec = known, .settings = resolve(known.spec.parameters, {}, given)};
}

std::string draw_history(std::uint64_t seed, const Criteria& criteria, const DrawCall& draw_call,
                         std::uint32_t most) {
  Drawing drawing{Random{seed}};
  Random& random = drawing.random;
  const bool has_seq = random.below(3) == 0;
  const auto spread = 1 + random.below(4);
  const auto tick = random.below(4) == 0 ? 2U : 1U;
  const auto one_pending_in = random.below(3) == 0 ? 1000 : 4 + random.below(most);
  const auto slack = [&] { return random.below(random.below(8) == 0 ? 8 : spread); };
  const auto count = 1 + std::max(random.below(most), random.below(most));
  std::vector<std::string> lines;
  std::vector<bool> lacks_result;
  std::string all_pending;
  for (auto& i = drawing.index; i < count; ++i) {
    drawing.last_actor = std::exchange(drawing.actor, random.below(3));
    const auto call = draw_call(drawing);
    lacks_result.push_back(std::exchange(drawing.lacks_result, false));
    lines.push_back(fmt::format(R"({{"actor":{},{},"call":{}{})", drawing.actor, call,
                                (10 + i - slack()) / tick,
                                has_seq ? fmt::format(R"(,"seq":{})", i) : ""));
    all_pending += lines.back() + "}\n";
  }
  const auto results = draw_results(random, parse_trace(all_pending), criteria);
  for (std::uint32_t i = 0; i < count; ++i) {
    if (random.below(one_pending_in) != 0) {
      lines[i] += fmt::format(R"(,"return":{},"result":{})", (10 + i + slack()) / tick,
                              results[i].empty() || lacks_result[i] ? "null" : results[i]);
    }
    std::swap(lines[i], lines[random.below(i + 1)]);
  }
  return fmt::format("{}}}\n", fmt::join(lines, "}\n"));
}

bool is_linearizable_by_brute_force(const Trace& trace, const Criteria& criteria) {
  StateSpace states{criteria.spec->spec.start(criteria.settings)};
  BruteForce judge{trace, match_signatures(trace, criteria), states};
  std::uint32_t returned = 0;
  for (std::size_t i = 0; i < trace.operations.size(); ++i) {
    if (!trace.operations[i].pending()) returned |= 1U << i;
  }
  for (std::uint32_t subset = 0; subset < 1U << trace.operations.size(); ++subset) {
    if ((subset & returned) == returned && judge.can_finish(StateSpace::initial, subset))
      return true;
  }
  return false;
}

}  // namespace heddle::test
