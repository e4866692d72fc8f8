// The search and each direct check against brute force. HEDDLE_EFFORT multiplies the histories.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "base/error.hpp"
#include "checker/checker.hpp"
#include "checker/examine.hpp"
#include "checker/linearizability/search.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/histories.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

constexpr std::uint32_t small = 9;
constexpr std::uint32_t medium = 28;

template <class Arg>
std::string call(const char* op, const Arg& arg) {
  return fmt::format(R"("op":"{}","arg":{})", op, arg);
}
std::string call(const char* op) { return fmt::format(R"("op":"{}")", op); }
std::string pair(std::uint32_t a, std::uint32_t b) { return fmt::format("[{},{}]", a, b); }

bool states_an_absence(const Finding& finding) {
  return std::ranges::any_of(
      std::array{"; nobody", "no unlock", "no lock", "no add took", "nothing else inserted",
                 "no other operation", "nobody added", "and at most", "by the count"},
      [&](const char* words) { return finding.message.find(words) != std::string::npos; });
}

// An enqueue that was refused never counts as one of its value.
Trace with_only(const std::vector<std::uint32_t>& witness, Trace trace) {
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    Operation& operation = trace.operations[i];
    if (std::ranges::count(witness, i) > 0) continue;
    const bool is_enqueue = trace.names[operation.name] == "enqueue" && !operation.pending();
    if (is_enqueue && operation.result == Value::of(false)) operation.arg = Value::of(false);
    operation.returned = Time::never;
  }
  return trace;
}

// The witness of a container may speak only of its own values.
Trace without_other_values(const std::vector<std::uint32_t>& witness, const Trace& trace) {
  const auto value_of = [&](std::uint32_t i) {
    const Operation& operation = trace.operations[i];
    return operation.arg.is_absent() ? operation.result : operation.arg;
  };
  const Trace whole = with_only(witness, trace);
  Trace part = whole;
  part.operations.clear();
  for (std::uint32_t i = 0; i < trace.operations.size(); ++i) {
    const bool is_on_a_value =
        !value_of(i).is_null() && std::ranges::count(witness, value_of(i), value_of) > 0;
    if (is_on_a_value || trace.operations[i].pending() || !whole.operations[i].pending()) {
      part.operations.push_back(whole.operations[i]);
    }
  }
  return part;
}

void expect_right(const Finding& finding, bool holds, const Trace& trace,
                  const Criteria& criteria) {
  ASSERT_EQ(finding.verdict, holds ? Verdict::holds : Verdict::violated);
  ASSERT_EQ(finding.witness.empty(), holds);
  ASSERT_EQ(finding.message.empty(), holds);
  if (holds || states_an_absence(finding)) return;
  const Trace shown = finding.message.starts_with("Leaving out")
                          ? without_other_values(finding.witness, trace)
                          : with_only(finding.witness, trace);
  ASSERT_FALSE(is_linearizable_by_brute_force(shown, criteria)) << finding.message;
}

// What the direct check says, or else the guided search.
std::optional<Finding> by_shortcuts(const Trace& trace, const Criteria& criteria) {
  const KnownSpec& known = *criteria.spec;
  const auto ops = match_signatures(trace, criteria);
  const auto members = split_by_key(trace).front();
  const History history{trace, members, known, ops, criteria.settings};
  auto finding = known.direct != nullptr ? known.direct(history) : std::nullopt;
  return finding || known.guided == nullptr ? finding : known.guided(history, {});
}

// The order must have all that returned, and be linearizable when nothing in it overlaps.
void expect_linearization(const Trace& trace, const Criteria& criteria) {
  Trace in_order = trace;
  in_order.operations.clear();
  for (const auto i : linearization_of(trace, criteria)) {
    Operation operation = trace.operations[i];
    for (const Operation& before : in_order.operations) {
      ASSERT_FALSE(operation.precedes(trace.operations[before.line - 1]));
    }
    operation.called = Time{std::ssize(in_order.operations)};
    if (!operation.pending()) operation.returned = operation.called;
    in_order.operations.push_back(operation);
  }
  const auto returned = [](const Operation& operation) { return !operation.pending(); };
  ASSERT_EQ(std::ranges::count_if(in_order.operations, returned),
            std::ranges::count_if(trace.operations, returned));
  ASSERT_TRUE(is_linearizable_by_brute_force(in_order, criteria));
}

// A search that skips the past may refute only what brute force refutes with the past as recorded,
// and what the search refutes with the past optional. Gives whether it refuted the history.
bool expect_a_sound_skip(const Trace& trace, const Criteria& criteria, bool holds) {
  const auto ops = match_signatures(trace, criteria);
  const auto members = split_by_key(trace).front();
  const History history{trace, members, *criteria.spec, ops, criteria.settings};
  const Time cut = history[history.size() / 2].called;
  std::vector<Treat> optional;
  std::vector<Treat> past;
  for (History::Index i = 0; i < history.size(); ++i) {
    optional.push_back(history[i].called < cut ? Treat::as_optional : Treat::as_recorded);
    past.push_back(history[i].returned < cut ? Treat::as_past : optional.back());
  }
  if (search(history, {}, past).end != SearchResult::End::stuck) return false;
  EXPECT_FALSE(holds);
  EXPECT_EQ(search(history, {}, optional).end, SearchResult::End::stuck);
  return true;
}

Criteria without_direct(Criteria criteria) {
  criteria.spec->direct = nullptr;
  criteria.spec->guided = nullptr;
  return criteria;
}

// `direct_share` is how many in a hundred the shortcuts must decide by themselves.
void expect_agreement(const Criteria& criteria, std::uint64_t direct_share,
                      const DrawCall& draw_call) {
  Checker usual{criteria};
  Checker searching{without_direct(criteria)};
  const auto count = effort(4000);
  std::uint64_t violations = 0;
  std::uint64_t direct = 0;
  std::uint64_t skips = 0;
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    const auto text = draw_history(seed, criteria, draw_call, small);
    const Trace trace = parse_trace(text);
    const bool holds = is_linearizable_by_brute_force(trace, criteria);
    for (Checker* checker : {&usual, &searching}) {
      ASSERT_NO_FATAL_FAILURE(expect_right(checker->check(trace), holds, trace, criteria)) << text;
    }
    if (holds && seed % 8 == 0) {
      ASSERT_NO_FATAL_FAILURE(expect_linearization(trace, criteria)) << text;
    }
    if (seed % 2 == 0 && expect_a_sound_skip(trace, criteria, holds)) ++skips;
    ASSERT_FALSE(testing::Test::HasFailure()) << text;
    violations += holds ? 0U : 1U;
    if (const auto finding = by_shortcuts(trace, criteria)) {
      ASSERT_NO_FATAL_FAILURE(expect_right(*finding, holds, trace, criteria)) << text;
      ++direct;
    }
  }
  EXPECT_GT(violations, count / 25);
  EXPECT_LT(violations, count - count / 10);
  EXPECT_GT(skips, 0U);
  EXPECT_GE(100 * direct, direct_share * count);

  // Beyond the reach of brute force, the two must agree wherever the search needs little memory.
  Criteria frugal = without_direct(criteria);
  frugal.bytes = 1U << 20U;
  Checker frugally{frugal};
  std::uint64_t unsettled = 0;
  for (std::uint64_t seed = 0; direct_share > 0 && seed < count / 4; ++seed) {
    const auto text = draw_history(seed, criteria, draw_call, medium);
    const Trace trace = parse_trace(text);
    const auto verdict = frugally.decide(trace).verdict;
    if (verdict == Verdict::inconclusive) {
      ++unsettled;
    } else if (const auto finding = by_shortcuts(trace, criteria)) {
      ASSERT_EQ(finding->verdict, verdict) << text;
    }
  }
  EXPECT_LT(unsettled, count / 20);
}

TEST(Oracle, AgreesOnRegistersWithUniqueWrites) {
  expect_agreement(criteria_named("register"), 100, [](Drawing& d) {
    return d.below(2) == 0 ? call("read") : call("write", d.index);
  });
}

TEST(Oracle, AgreesOnRegistersWithRepeatsAndCas) {
  expect_agreement(criteria_named("register"), 0, [](Drawing& d) {
    const auto value = d.below(4);
    switch (d.below(3)) {
      case 0: return call("read");
      case 1: return call("write", value);
      default: return call("cas", pair(value, d.below(4)));
    }
  });
}

std::string draw_transaction(Drawing& d) {
  const auto step = [&] {
    const auto key = d.below(2);
    return d.below(2) == 0 ? fmt::format(R"(["read",{},null])", key)
                           : fmt::format(R"(["write",{},{}])", key, d.below(3));
  };
  const auto first = step();
  return call("txn", fmt::format("[{},{}]", first, step()));
}

TEST(Oracle, AgreesOnMultiRegisters) {
  expect_agreement(criteria_named("multi-register"), 100, draw_transaction);
}

TEST(Oracle, AgreesOnMultiRegistersThatStartUnset) {
  Settings settings;
  settings.set("init", "null");
  expect_agreement(criteria_named("multi-register", settings), 100, draw_transaction);
}

TEST(Oracle, AgreesOnTexts) {
  expect_agreement(criteria_named("kv"), 0, [](Drawing& d) {
    constexpr std::array texts{R"("a")", R"("b")", R"("ab")", R"("")", R"("é")"};
    const auto roll = d.below(5);
    return roll < 2 ? call("get") : call(roll == 2 ? "put" : "append", texts.at(d.below(5)));
  });
}

TEST(Oracle, AgreesOnMaps) {
  expect_agreement(criteria_named("map"), 0, [](Drawing& d) {
    const auto roll = d.below(4);
    return R"("key":1,)" + (roll < 2 ? call(roll == 0 ? "insert" : "assign", d.below(3))
                                     : call(roll == 2 ? "find" : "erase"));
  });
}

TEST(Oracle, AgreesOnCountersOfOnes) {
  expect_agreement(criteria_named("counter"), 90,
                   [](Drawing& d) { return d.below(3) == 0 ? call("read") : call("add", 1); });
}

TEST(Oracle, AgreesOnCountersOfAnyAmount) {
  expect_agreement(criteria_named("counter"), 25, [](Drawing& d) {
    const auto amount = d.below(12) == 0 ? -1 : static_cast<int>(d.below(5));
    return amount == 4 ? call("read") : call("add", amount);
  });
}

TEST(Oracle, AgreesOnCountersWhoseAddsHaveNoResults) {
  expect_agreement(criteria_named("counter"), 60, [](Drawing& d) {
    d.lacks_result = d.below(2) == 0;
    if (!d.lacks_result) return call("read");
    return call("add", d.below(12) == 0 ? -1 : static_cast<int>(d.below(4)));
  });
}

TEST(Oracle, AgreesOnMutexes) {
  expect_agreement(criteria_named("mutex"), 40, [](Drawing& d) {
    if (d.index % 2 == 1 && d.below(16) != 0) d.actor = d.last_actor;
    if (d.below(24) == 0) return call(d.below(2) == 0 ? "lock" : "unlock");
    return call(d.index % 2 == 1 ? "unlock" : d.below(4) == 0 ? "try_lock" : "lock");
  });
}

TEST(Oracle, AgreesOnMutexesWithoutOwners) {
  expect_agreement(criteria_named("mutex"), 60, [](Drawing& d) {
    return call((d.index % 2 == 0) == (d.below(6) != 0) ? "acquire" : "release");
  });
}

TEST(Oracle, AgreesOnMutexesWithSomeOwners) {
  expect_agreement(criteria_named("mutex"), 10, [](Drawing& d) {
    if (d.index % 2 == 0) return call(std::array{"acquire", "lock", "try_lock"}.at(d.below(3)));
    return call(d.below(8) == 0 ? "unlock" : "release");
  });
}

TEST(Oracle, AgreesOnReadWriteLocks) {
  expect_agreement(criteria_named("rwlock"), 70, [](Drawing& d) {
    if (d.index % 2 == 1) d.actor = d.last_actor;
    const bool locks = (d.index % 2 == 0) == (d.below(8) != 0);
    if (d.actor == d.index / 4 % 3) return call(locks ? "lock" : "unlock");
    return call(locks ? "lock_shared" : "unlock_shared");
  });
}

DrawCall container(const char* put, const char* take, bool repeats) {
  return [=](Drawing& d) {
    const bool puts = d.below(10) < (d.index % 8 < 4 ? 7U : 3U);
    return puts ? call(put, repeats ? d.below(3) : d.index) : call(take);
  };
}

TEST(Oracle, AgreesOnQueues) {
  expect_agreement(criteria_named("queue"), 98, container("enqueue", "dequeue", false));
}

TEST(Oracle, AgreesOnQueuesWithRepeats) {
  expect_agreement(criteria_named("queue"), 95, container("enqueue", "dequeue", true));
}

TEST(Oracle, AgreesOnBoundedQueues) {
  for (const auto& [capacity, repeats] : {std::pair{"2", false}, {"1", true}, {"3", true}}) {
    Settings settings;
    settings.set("capacity", capacity);
    expect_agreement(criteria_named("queue", settings), 80,
                     container("enqueue", "dequeue", repeats));
  }
}

TEST(Oracle, AgreesOnStacks) {
  expect_agreement(criteria_named("stack"), 98, container("push", "pop", false));
}

TEST(Oracle, AgreesOnStacksWithRepeats) {
  expect_agreement(criteria_named("stack"), 95, container("push", "pop", true));
}

TEST(Oracle, AgreesOnSets) {
  expect_agreement(criteria_named("set"), 100, [](Drawing& d) {
    const auto* op = std::array{"add", "remove", "contains"}.at(d.below(3));
    return call(op, d.below(4) / 3);
  });
}

TEST(Oracle, AgreesOnSetsThatAreReadWhole) {
  expect_agreement(criteria_named("set"), 100, [](Drawing& d) {
    const auto roll = d.below(6);
    d.lacks_result = roll == 0;
    return roll > 3 ? call("read") : call(roll == 3 ? "remove" : "add", d.below(3));
  });
}

TEST(Oracle, AgreesOnLists) {
  expect_agreement(criteria_named("list"), 70, [](Drawing& d) {
    const auto known = d.below(2) == 0 ? 0 : d.below(d.index + 3);
    const auto fresh = d.below(30) == 0 ? d.below(4) : d.index + 1;
    switch (d.below(5)) {
      case 0: return call("read");
      case 1: return call("contains", d.below(d.index + 3));
      default: return call("insert_after", pair(known, fresh));
    }
  });
}

// A user's spec, with several outcomes: `take` gives any value that is there.
struct Bag {
  std::vector<Value> items;
  HEDDLE_FIELDS(items);

  bool step(Call& call) {
    if (call.op() == 0) {
      items.push_back(call.arg());
      return true;
    }
    if (items.empty()) return call.sees(Value::null());
    const auto item = items.begin() + call.choose(static_cast<std::uint32_t>(items.size()));
    const Value taken = *item;
    items.erase(item);
    return call.returns(taken);
  }
};

TEST(Oracle, AgreesOnASpecThatChooses) {
  const KnownSpec bag{spec<Bag>("bag", {{"put", Shape::any}, {"take", Shape::none, Shape::any}})};
  expect_agreement({.spec = bag}, 0, container("put", "take", true));
}

struct Liar {
  int calls = 0;
  HEDDLE_FIELDS(calls);
  bool step(Call& call) { return call.sees(++calls); }
};

TEST(Spec, ThatChangesWhatItOnlySeesIsAnError) {
  Checker checker{{.spec = KnownSpec{spec<Liar>("liar", {{"next", Shape::none, Shape::any}})}}};
  EXPECT_THROW(
      checker.check(parse_trace(R"({"actor":0,"op":"next","result":1,"call":1,"return":2})")),
      Error);
}

// One origin is what lets the checker remember histories.
TEST(Oracle, RememberedHistoriesChangeNoVerdict) {
  const Criteria criteria = criteria_named("list");
  const auto origin = std::make_shared<const Origin>();
  Checker remembering{criteria};
  const auto draw_call = [](Drawing& d) {
    return d.index % 2 == 1 ? call("read") : call("insert_after", pair(0, d.index + 1));
  };
  for (std::uint64_t seed = 0; seed < effort(20'000); ++seed) {
    const auto text = draw_history(seed, criteria, draw_call, 5);
    Trace trace = parse_trace(text);
    const auto right = Checker{criteria}.decide(trace).verdict;
    trace.origin = origin;
    ASSERT_EQ(remembering.decide(trace).verdict, right) << text;
  }
}

}  // namespace
}  // namespace heddle::test
