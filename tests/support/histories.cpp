#include "tests/support/histories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "checker/state_space.hpp"
#include "core/settings.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

struct BruteForce {
  const Trace& trace;
  std::vector<std::uint32_t> ops;
  StateSpace& states;

  [[nodiscard]] static bool must_precede(const Operation& a, const Operation& b) {
    const bool have_seq = a.seq != Operation::no_seq && b.seq != Operation::no_seq;
    return a.precedes(b) || (have_seq && a.actor == b.actor && a.seq < b.seq);
  }

  // `left` has a bit for each operation that must still take effect.
  bool can_finish(StateSpace::Id state, std::uint32_t left) {
    const auto& all = trace.operations;
    const auto is_left = [&](std::size_t i) { return ((left >> i) & 1U) != 0; };
    for (std::size_t i = 0; i < all.size(); ++i) {
      bool is_next = is_left(i);
      for (std::size_t j = 0; j < all.size(); ++j) {
        is_next = is_next && !(is_left(j) && must_precede(all[j], all[i]));
      }
      std::vector<StateSpace::Id> outcomes;
      if (is_next) states.successors(state, all[i], ops[all[i].name], all[i].pending(), outcomes);
      for (const auto outcome : outcomes) {
        if (can_finish(outcome, left & ~(1U << i))) return true;
      }
    }
    return left == 0;
  }
};

// Each operation's result if they run in about the order of the file, as JSON, or "" for none.
std::vector<std::string> draw_results(Random& random, const Trace& trace,
                                      const Criteria& criteria) {
  std::vector<std::size_t> order(trace.operations.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[random.below(order.size())], order[random.below(order.size())]);
  const auto ops = match_signatures(trace, *criteria.spec, criteria.settings);
  StateSpace states{criteria.spec->spec, criteria.settings};
  std::vector<std::string> results(order.size());
  auto state = StateSpace::initial;
  for (const auto i : order) {
    const Operation& operation = trace.operations[i];
    std::vector<StateSpace::Id> next;
    states.successors(state, operation, ops[operation.name], true, next);
    if (next.empty()) continue;
    results[i] = states.right_results(state, operation, ops[operation.name]).front();
    if (random.below(12) != 0) state = next.front();  // Else its effect is lost.
  }
  return results;
}

}  // namespace

Criteria criteria_named(const std::string& spec) {
  const auto known = spec_named(spec);
  return {.spec = known, .settings = resolve(known.spec.parameters, {}, {})};
}

std::string draw_history(std::uint64_t seed, const Criteria& criteria, const DrawCall& draw_call) {
  Random random{seed};
  const bool has_seq = random.below(2) == 0;
  const auto spread = 1 + random.below(4);
  std::vector<std::string> lines;
  std::string all_pending;
  for (std::uint32_t i = 0, count = 1 + random.below(7); i < count; ++i) {
    lines.push_back(fmt::format(R"({{"actor":{},{},"call":{}{})", random.below(3),
                                draw_call(random, i), 10 + i - random.below(spread),
                                has_seq ? fmt::format(R"(,"seq":{})", i) : ""));
    all_pending += lines.back() + "}\n";
  }
  const auto results = draw_results(random, parse_trace(all_pending), criteria);
  std::string text;
  for (std::uint32_t i = 0; i < lines.size(); ++i) {
    text += lines[i];
    if (random.below(7) != 0) {
      text += fmt::format(R"(,"return":{},"result":{})", 10 + i + random.below(spread),
                          results[i].empty() ? "null" : results[i]);
    }
    text += "}\n";
  }
  return text;
}

bool is_linearizable_by_brute_force(const Trace& trace, const Criteria& criteria) {
  StateSpace states{criteria.spec->spec, criteria.settings};
  BruteForce judge{trace, match_signatures(trace, *criteria.spec, criteria.settings), states};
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
