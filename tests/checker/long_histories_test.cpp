// Histories that are too long for brute force, and right by construction but for a planted fault.
// The general search has too little memory here to stand in for the shortcuts.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>

#include "checker/checker.hpp"
#include "checker/linearizability/explain.hpp"
#include "tests/support/histories.hpp"
#include "traces/reader.hpp"

namespace heddle::test {
namespace {

constexpr std::uint32_t actors = 8;
constexpr std::size_t longest_witness = 10;

// Operations take effect in the order in which they are added.
class Recording {
 public:
  // With a `tick` above 1, so many steps share a timestamp, and `seq` is recorded.
  explicit Recording(std::uint32_t tick) : tick_{tick} {}

  Random random{1};

  void add(std::uint32_t actor, const std::string& fields, bool is_pending = false) {
    const auto now = 2 * actors + ++count_;
    const auto called = std::max(now - random.below(2 * actors), last_effect_[actor] + 1);
    last_effect_[actor] = now;
    text_ += fmt::format(R"({{"actor":{},{},"call":{})", is_pending ? now : actor, fields,
                         called / tick_);
    if (!is_pending) text_ += fmt::format(R"(,"return":{})", (now + random.below(actors)) / tick_);
    text_ += tick_ > 1 ? fmt::format(",\"seq\":{}}}\n", now) : "}\n";
  }
  void add(const std::string& fields, bool is_pending = false) {
    add(static_cast<std::uint32_t>(random.below(actors)), fields, is_pending);
  }
  // One actor's, in an order that `seq` gives if there is one, and else the timestamps.
  void add_in_turn(const std::vector<std::string>& calls) {
    for (const auto& fields : calls) {
      if (tick_ == 1) count_ += std::uint64_t{4} * actors;
      add(0, fields);
    }
    pause();
  }
  void pause() { count_ += std::uint64_t{4} * actors + tick_; }

  [[nodiscard]] Trace trace() const { return parse_trace(text_); }
  [[nodiscard]] Finding check(const std::string& spec, const Settings& settings) const {
    Criteria criteria = criteria_named(spec, settings);
    criteria.bytes = 16U << 20U;
    return Checker{criteria}.check(trace());
  }
  void expect(bool has_fault, const std::string& spec, const Settings& settings = {}) const {
    const Finding finding = check(spec, settings);
    EXPECT_EQ(finding.verdict, has_fault ? Verdict::violated : Verdict::holds) << finding.message;
    EXPECT_LE(finding.witness.size(), longest_witness) << finding.message;
  }

 private:
  std::uint32_t tick_;
  std::uint64_t count_ = 0;
  std::map<std::uint32_t, std::uint64_t> last_effect_;
  std::string text_;
};

template <class Arg>
std::string given(const char* op, const Arg& arg) {
  return fmt::format(R"("op":"{}","arg":{})", op, arg);
}
template <class Result>
std::string giving(const char* op, const Result& result) {
  return fmt::format(R"("op":"{}","result":{})", op, result);
}

std::string offered(std::uint32_t value, bool fits) {
  return given("enqueue", value) + fmt::format(R"(,"result":{})", fits);
}
Settings with_capacity(std::size_t capacity) {
  Settings settings;
  settings.set("capacity", std::to_string(capacity));
  return settings;
}

// The tick, and whether a fault is planted.
class LongHistory : public testing::TestWithParam<std::tuple<std::uint32_t, bool>> {
 protected:
  [[nodiscard]] static bool has_fault() { return std::get<1>(GetParam()); }

  // The fault is among values that repeat.
  void check_container(const char* spec, const char* put, const char* take) {
    const bool is_stack = spec == std::string{"stack"};
    std::deque<int> items;
    const auto take_one = [&](bool is_pending) {
      const int item = is_stack ? items.back() : items.front();
      is_stack ? items.pop_back() : items.pop_front();
      recording.add(giving(take, item), is_pending);
    };
    for (int n = 10; n < 5000; ++n) {
      const bool is_pending = recording.random.below(200) == 0;
      if (items.empty() || recording.random.below(10) < (n % 1000 < 500 ? 7U : 3U)) {
        items.push_back(recording.random.below(50) == 0 && !items.empty() ? items.back() : n);
        recording.add(given(put, items.back()), is_pending);
      } else {
        take_one(is_pending);
      }
    }
    while (!items.empty()) take_one(false);
    for (const bool is_wrong : {false, has_fault()}) {
      const int first = is_stack == is_wrong ? 1 : 2;
      recording.add_in_turn(
          {given(put, 1), given(put, 2), giving(take, first), giving(take, 3 - first)});
    }
    recording.expect(has_fault(), spec);
  }

  // Traffic that keeps a queue nearly full. From the middle on, `room` values fit.
  void fill_queue(std::size_t capacity, std::size_t room) {
    std::deque<std::uint32_t> items;
    for (std::uint32_t n = 0; n < 3000; ++n) {
      if (n % 500 == 0) recording.pause();
      if (items.empty() || recording.random.below(10) < 6 || n % 500 > 490) {
        const bool fits = items.size() < (n < 1500 ? capacity : room);
        if (fits) items.push_back(n);
        recording.add(offered(n, fits));
      } else {
        recording.add(giving("dequeue", items.front()));
        items.pop_front();
      }
    }
  }

  Recording recording{std::get<0>(GetParam())};
};

TEST_P(LongHistory, OfAQueueWithRepeatsIsDecided) {
  check_container("queue", "enqueue", "dequeue");
}

TEST_P(LongHistory, OfAStackWithRepeatsIsDecided) { check_container("stack", "push", "pop"); }

TEST_P(LongHistory, OfARegisterIsDecided) {
  for (int n = 10, last = 0; n < 5000; ++n) {
    const bool writes = last == 0 || recording.random.below(2) == 0;
    recording.add(writes ? given("write", last = n) : giving("read", last));
  }
  recording.add_in_turn(
      {given("write", 1), given("write", 2), giving("read", has_fault() ? 1 : 2)});
  recording.expect(has_fault(), "register");
}

// No direct check explains these four, so their witnesses come from the general search.
TEST_P(LongHistory, OfARegisterOfFewValuesHasAShortWitness) {
  for (std::uint64_t n = 0, last = 0; n < 1000; ++n) {
    const auto next = recording.random.below(5);
    const auto swap = given("cas", fmt::format("[{},{}]", last, next)) + R"(,"result":true)";
    recording.add(n % 2, n % 3 == 0 ? given("write", next) : swap);
    last = next;
  }
  recording.pause();
  recording.add_in_turn(
      {given("write", 1), given("write", 2), giving("read", has_fault() ? 1 : 2)});
  recording.expect(has_fault(), "register");
}

TEST_P(LongHistory, OfAMapHasAShortWitness) {
  const std::string key = R"("key":0,)";
  for (std::uint32_t n = 0; n < 3000; ++n) {
    recording.add(n % 3, key + (n % 2 == 0 ? given("assign", n) : giving("find", n - 1)));
  }
  recording.pause();
  recording.add_in_turn({key + given("assign", -1), key + giving("find", has_fault() ? 500 : -1)});
  recording.expect(has_fault(), "map");
}

TEST_P(LongHistory, OfAMutexThatIsTriedHasAShortWitness) {
  for (std::uint32_t n = 0; n < 1000; ++n) {
    recording.add(n % 4, giving("lock", "null"));
    recording.add((n + 1) % 4, giving("try_lock", false));
    recording.add(n % 4, giving("unlock", "null"));
  }
  recording.pause();
  recording.add_in_turn(
      {giving("lock", "null"), giving("unlock", "null"), giving("try_lock", !has_fault())});
  recording.expect(has_fault(), "mutex");
}

TEST_P(LongHistory, OfACounterThatFallsHasAShortWitness) {
  int total = 0;
  for (std::uint32_t n = 0; n < 3000; ++n) {
    const int amount = n % 3 == 0 ? -1 : 2;
    recording.add(n % 3, given("add", amount) + fmt::format(R"(,"result":{})", total));
    total += amount;
  }
  recording.pause();
  recording.add_in_turn({giving("read", total), giving("read", total + (has_fault() ? 50 : 0))});
  recording.expect(has_fault(), "counter");
}

TEST_P(LongHistory, OfABoundedQueueHasAShortWitness) {
  for (std::uint32_t n = 0; n < 1500; ++n) {
    recording.add(0, offered(n, true));
    recording.add(1, giving("dequeue", n));
  }
  recording.pause();
  recording.add_in_turn(
      {offered(5000, true), giving("dequeue", 5000), offered(5001, !has_fault())});
  recording.expect(has_fault(), "queue", with_capacity(4));
}

TEST_P(LongHistory, OfAQueueThatHoldsOneTooManyHasAShortWitness) {
  fill_queue(5, has_fault() ? 6 : 5);
  recording.expect(has_fault(), "queue", with_capacity(5));
}

TEST_P(LongHistory, OfAQueueThatHoldsOneTooManyHasAShortWitnessThoughDequeuesTimeOut) {
  for (int n = 0; n < 20; ++n) recording.add(giving("dequeue", "null"), true);
  fill_queue(5, has_fault() ? 6 : 5);
  recording.expect(has_fault(), "queue", with_capacity(5));
}

TEST_P(LongHistory, OfADeepQueueThatRefusesTooSoonHasAShortWitness) {
  fill_queue(40, has_fault() ? 20 : 40);
  recording.expect(has_fault(), "queue", with_capacity(40));
}

TEST_P(LongHistory, OfADeepQueueThatHoldsOneTooManyHasAMinimalWitness) {
  constexpr std::size_t capacity = 12;
  fill_queue(capacity, capacity + (has_fault() ? 1 : 0));
  const Finding finding = recording.check("queue", with_capacity(capacity));
  ASSERT_EQ(finding.verdict, has_fault() ? Verdict::violated : Verdict::holds);
  ASSERT_EQ(finding.witness.size(), has_fault() ? capacity + 1 : 0);
  const Trace whole = recording.trace();
  // The last round drops none.
  for (std::size_t dropped = 0; has_fault() && dropped <= capacity + 1; ++dropped) {
    Trace part = whole;
    part.operations.clear();
    for (std::size_t n = 0; n <= capacity; ++n) {
      if (n != dropped) part.operations.push_back(whole.operations[finding.witness[n]]);
    }
    Checker checker{criteria_named("queue", with_capacity(capacity))};
    EXPECT_EQ(checker.decide(part).violated(), dropped > capacity);
  }
}

// The operations that overlap the fault cover for it, and then those that overlap them.
TEST_P(LongHistory, OfAMutexWithoutOwnersHasAShortWitness) {
  for (std::uint32_t n = 0; n < 2000; ++n) {
    recording.add(n % actors, giving("acquire", "null"));
    if (n != 1000 || !has_fault()) recording.add(n % actors, giving("release", "null"));
  }
  recording.add_in_turn({giving("acquire", "null")});
  recording.expect(has_fault(), "mutex");
}

TEST_P(LongHistory, OfACounterWhoseAddsTimeOutIsDecided) {
  std::uint64_t total = 0;
  for (int n = 0; n < 3000; ++n) {
    const auto amount = 1 + recording.random.below(4);
    recording.add(given("add", amount) + R"(,"result":null)", n % 10 == 0);
    total += amount;
    if (n % 7 == 0) recording.add(giving("read", total));
  }
  recording.pause();
  recording.add_in_turn({giving("read", total), giving("read", total - (has_fault() ? 50 : 0))});
  recording.expect(has_fault(), "counter");
}

TEST_P(LongHistory, OfASetIsDecided) {
  for (int n = 0; n < 5000; ++n) {
    recording.add(given(n % 3 == 2 ? "contains" : "add", n - n % 3 / 2) + R"(,"result":true)");
  }
  recording.add_in_turn({given("add", -1) + R"(,"result":true)",
                         given("contains", -1) + fmt::format(R"(,"result":{})", !has_fault())});
  recording.expect(has_fault(), "set");
}

TEST_P(LongHistory, OfAReadWriteLockIsDecided) {
  for (std::uint32_t n = 0; n < 1000; ++n) {
    for (const auto* op : {"lock", "unlock"}) recording.add(n % actors, giving(op, "null"));
    for (const auto* op : {"lock_shared", "unlock_shared"}) {
      for (const auto actor : {n + 3, n + 6}) recording.add(actor % actors, giving(op, "null"));
    }
  }
  recording.add_in_turn({giving("lock_shared", "null"),
                         giving(has_fault() ? "lock" : "lock_shared", "null"),
                         giving("unlock_shared", "null")});
  recording.expect(has_fault(), "rwlock");
}

TEST_P(LongHistory, OfTransactionsThatTimeOutIsDecided) {
  std::map<std::uint64_t, std::string> cells;
  const auto txn = [](const std::string& steps) {
    return fmt::format(R"("op":"txn","arg":[{0}],"result":[{0}])", steps);
  };
  for (int n = 0; n < 400; ++n) {
    const auto read = recording.random.below(20);
    const auto written = recording.random.below(20);
    const bool is_pending = recording.random.below(10) == 0;
    recording.add(txn(fmt::format(R"(["r",{},{}],["w",{},{}])", read,
                                  cells.try_emplace(read, "null").first->second, written, n)),
                  is_pending);
    if (!is_pending || n % 2 == 0) cells[written] = std::to_string(n);
  }
  recording.add_in_turn({txn(R"(["w",0,-1])"), txn(R"(["w",0,-2])"),
                         txn(fmt::format(R"(["r",0,{}])", has_fault() ? -1 : -2))});
  Settings settings;
  settings.set("init", "null");
  recording.expect(has_fault(), "multi-register", settings);
}

INSTANTIATE_TEST_SUITE_P(ByTickAndFault, LongHistory,
                         testing::Combine(testing::Values(1U, 40U), testing::Bool()));

// Among adds that share their timestamps, it can take many to leave no excuse for one that is lost.
TEST(LongWitness, OfTheGeneralSearchNeedsEachOfItsOperations) {
  const Criteria criteria = criteria_named("counter");
  std::size_t long_ones = 0;
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Recording recording{8};
    recording.random = Random{seed};
    for (int n = 0, total = 0; n < 300; ++n) {
      const int amount = std::array{-2, -1, 1, 2}.at(recording.random.below(4));
      const auto actor = static_cast<std::uint32_t>(recording.random.below(3));
      recording.add(actor, given("add", amount) + fmt::format(R"(,"result":{})", total));
      if (n != 250) total += amount;
    }
    const Trace trace = recording.trace();
    const auto ops = match_signatures(trace, criteria);
    const auto members = split_by_key(trace).front();
    const History history{trace, members, *criteria.spec, ops, criteria.settings};
    const auto stuck = search(history, {});
    ASSERT_EQ(stuck.end, SearchResult::End::stuck) << seed;
    const Finding finding = explain(history, stuck, {});
    if (finding.witness.size() <= longest_witness || finding.message.ends_with("may exist."))
      continue;
    ++long_ones;
    for (const auto dropped : finding.witness) {
      if (dropped == stuck.frontier) continue;
      std::vector treatment(history.size(), Treat::as_optional);
      for (const auto i : finding.witness)
        treatment[i] = i == dropped ? Treat::as_optional : Treat::as_recorded;
      EXPECT_EQ(search(history, {}, treatment, stuck.frontier).end, SearchResult::End::linearized)
          << seed;
    }
  }
  EXPECT_GT(long_ones, 0U);
}

}  // namespace
}  // namespace heddle::test
