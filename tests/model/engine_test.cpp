// Waiting, the order of calls and returns, limits, and simpler schedules.
#include <gmock/gmock.h>

#include "campaign/criteria.hpp"
#include "checker/checker.hpp"
#include "model/search/simplify.hpp"
#include "runtime/registry.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using SharedTest = Litmus<Shared>;
using Words = SharedTest::Words;
using Outcomes = std::set<std::vector<std::int64_t>>;

constexpr auto order = Order::seq_cst;

TEST(Spins, ASeqlockReaderEndsWithTheNewestOrAnOlderWholeValue) {
  const auto writer = [](Shared& memory, Words at) {
    memory.store(at.z, 1, order);
    memory.store(at.x, 1, order);
    memory.store(at.y, 1, order);
    memory.store(at.z, 2, order);
    return 0;
  };
  const auto reader = [](Shared& memory, Words at) {
    Word both = 0;
    memory.spin_until([&] {
      const Word version = memory.load(at.z, order);
      both = 10 * memory.load(at.x, order);
      both += memory.load(at.y, order);
      return version % 2 == 0 && memory.load(at.z, order) == version;
    });
    return both;
  };
  const SharedTest test{writer, reader};
  EXPECT_TRUE(test.verdict({}).holds());
  EXPECT_EQ(test.outcomes({}), (Outcomes{{0, 0}, {0, 11}}));
}

TEST(Spins, AValueThatPassesMayBeSeenOrMissed) {
  const auto blinker = [](Shared& memory, Words at) {
    memory.store(at.x, 1, order);
    memory.store(at.x, 0, order);
    return 0;
  };
  const auto watcher = [](Shared& memory, Words at) {
    memory.spin_until([&] { return memory.load(at.x, order) == 1; });
    return 1;
  };
  const SharedTest test{blinker, watcher};
  EXPECT_EQ(test.outcomes({}), (Outcomes{{0, 1}}));
  EXPECT_EQ(test.verdict({}).kind, Kind::no_progress);
  EXPECT_THAT(test.verdict({}).message, HasSubstr("nothing will change x"));
}

TEST(Spins, TwoLocksTakenInOppositeOrdersDeadlock) {
  const auto takes = [](Ptr<Word> Words::*first, Ptr<Word> Words::*second) {
    return [=](Shared& memory, Words at) {
      for (const auto lock : {at.*first, at.*second}) {
        memory.spin_until([&] { return memory.exchange(lock, 1, order) == 0; });
      }
      for (const auto lock : {at.*first, at.*second}) memory.store(lock, 0, order);
      return 0;
    };
  };
  EXPECT_TRUE(
      (SharedTest{takes(&Words::x, &Words::y), takes(&Words::x, &Words::y)}.verdict({}).holds()));
  const auto finding =
      SharedTest{takes(&Words::x, &Words::y), takes(&Words::y, &Words::x)}.verdict({});
  EXPECT_EQ(finding.kind, Kind::no_progress);
  EXPECT_EQ(finding.witness.size(), 2);
}

TEST(Spins, ATryThatChangesSomethingIsNeverBlocked) {
  const SharedTest test{[](Shared& memory, Words at) {
    memory.spin_until([&] { return memory.fetch_add(at.x, 1, order) == 5; });
    return memory.load(at.x, order);
  }};
  EXPECT_EQ(test.outcomes({}), (Outcomes{{6}}));
}

TEST(Spins, AnInnerWaitDoesNotHideWhatTheOuterTryRead) {
  const auto writer = [](Shared& memory, Words at) {
    memory.store(at.y, 1, order);
    memory.store(at.x, 1, order);
    return 0;
  };
  const auto waiter = [](Shared& memory, Words at) {
    memory.spin_until([&] {
      const Word x = memory.load(at.x, order);
      memory.spin_until([&] { return memory.load(at.y, order) == 1; });
      return x == 1;
    });
    return 0;
  };
  EXPECT_TRUE((SharedTest{writer, waiter}.verdict({}).holds()));
}

TEST(Spins, ALoopThatGivesUpIsExploredToItsLastTry) {
  const auto setter = [](Shared& memory, Words at) { return memory.exchange(at.x, 1, order); };
  const auto declared = [](Shared& memory, Words at) {
    int tries = 0;
    memory.spin_until([&] { return memory.load(at.x, order) == 1 || ++tries == 3; });
    return tries;
  };
  const auto plain = [](Shared& memory, Words at) {
    int tries = 0;
    // It may keep the count in a register, but not unroll the loop.
    for (const int most = static_cast<int>(memory.actors()) + 1;
         tries < most && memory.load(at.x, order) == 0;)
      ++tries;
    return tries;
  };
  for (const char* machine : {"sc", "cpu"}) {
    const Outcomes all{{0, 0}, {0, 1}, {0, 2}, {0, 3}};
    EXPECT_EQ((SharedTest{setter, declared}.outcomes({machine})), all);
    EXPECT_EQ((SharedTest{setter, plain}.outcomes({machine})), all);
  }
}

TEST(Spins, APlainLoopWaitsAsADeclaredOneDoes) {
  const auto setter = [](Shared& memory, Words at) { return memory.exchange(at.x, 1, order); };
  const auto waiter = [](Shared& memory, Words at) {
    while (memory.load(at.x, order) == 0) {
    }
    return 0;
  };
  for (const char* strategy : {"dpor", "pct", "random"}) {
    EXPECT_TRUE((SharedTest{waiter, setter}.verdict({"cpu", strategy, 50}).holds()));
    EXPECT_THAT(SharedTest{waiter}.verdict({"cpu", strategy, 50}).message,
                HasSubstr("nothing will change x"));
  }
}

TEST(Spins, ALoopThatEndsByStateOutsideTheActorIsAnErrorAndNoHang) {
  int tries = 0;
  const SharedTest test{[&](Shared& memory, Words at) {
    memory.spin_until([&] { return memory.load(at.x, order) == 1 || ++tries % 100 == 0; });
    return 0;
  }};
  EXPECT_EQ(test.verdict({}).verdict, Verdict::error);
  EXPECT_THAT(test.verdict({}).message, HasSubstr("cannot see"));
}

TEST(Engine, PaddingIsWrittenAsZeros) {
  struct Padded {
    char tag;
    int value;
  };
  const SharedTest test{[](Shared& memory, Words at) {
    Padded padded;
    std::memset(&padded, 0xFF, sizeof padded);
    padded.tag = 1;
    padded.value = 0;
    memory.write(at.x.as<Padded>(), padded);
    return memory.read(at.x);
  }};
  EXPECT_EQ(test.outcomes({}), (Outcomes{{1}}));
}

TEST(Engine, AnEndlessLoopOfStepsIsInconclusive) {
  const SharedTest test{[](Shared& memory, Words at) {
    while (memory.fetch_add(at.x, 2, order) != 1) {
    }
    return 0;
  }};
  EXPECT_EQ(test.verdict({}).verdict, Verdict::inconclusive);
  EXPECT_THAT(test.verdict({}).message, HasSubstr("--set max-steps"));
}

TEST(Engine, EveryChoiceIsTried) {
  const SharedTest test{[](Shared& memory, Words) { return memory.choose(3); }};
  EXPECT_EQ(test.outcomes({}), (Outcomes{{0}, {1}, {2}}));
}

TEST(Engine, OthersMayRunBetweenTwoMarks) {
  const auto section = [](Shared& memory, Words) {
    memory.mark("enter");
    memory.mark("leave");
    return 0;
  };
  SharedTest test{section, section};
  test.definition.properties.push_back(
      always("exclusion", [](Evidence& evidence) { return evidence.marks()[1].name == "leave"; }));
  EXPECT_EQ(test.verdict({}).property, "exclusion");
}

// Its steps never conflict, so only the order of a return and a call shows that it is wrong.
struct PrivateCopies {
  explicit PrivateCopies(Setup& setup) : copies{setup.per_actor<Word>("copies")} {}
  Word read(Shared& memory) const { return memory.load(copies[memory.actor()], order); }
  void write(Shared& memory, Word value) const {
    memory.store(copies[memory.actor()], value, order);
  }
  PerActor<Word> copies;
};

TEST(Engine, AReturnIsTriedBeforeAndAfterACallOnOtherLocations) {
  const auto definition =
      protocol<PrivateCopies>("copies", "", operation<&PrivateCopies::read>("read"),
                              operation<&PrivateCopies::write>("write", {range(1, 1)}))
          .spec("register")
          .preset("init", "0")
          .definition();
  EXPECT_TRUE(first_failure(definition, one_call_each(definition, 2), {}).violated());
}

TEST(Engine, ARandomFailureIsSimplifiedToFewSwitches) {
  const auto& list = protocol_named("rma-list/link-late");
  const Scenario scenario{.before = {{0, 2, {0, 1}}},
                          .actors = {{{0, 2, {0, 2}}}, {{1, 1, {1}}}, {{1, 1, {2}}}}};
  Checker checker{criteria_of(list, {})};
  const auto fails = [&](const Trace& trace) { return checker.decide(trace).violated(); };
  std::vector<Trace> failures;
  const auto runner = open_model(list, {"rma", "random"});
  runner->run({{&scenario, 1}, 100'000}, [&](const Trace& trace) {
    if (fails(trace)) failures.push_back(trace);
    return failures.size() < 20 ? Flow::go_on : Flow::stop;
  });
  ASSERT_EQ(failures.size(), 20);
  for (const Trace& failure : failures) {
    const Trace simple = runner->simplify(failure, fails, {});
    EXPECT_TRUE(fails(simple));
    EXPECT_GT(model::count_switches(failure.schedule), 8);
    EXPECT_LE(model::count_switches(simple.schedule), 4);
  }
}

}  // namespace
}  // namespace heddle::test
