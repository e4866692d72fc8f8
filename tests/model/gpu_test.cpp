// The classic litmus shapes on `gpu` and `cpu`, and lanes in lock step.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/names.hpp"
#include "protocols/gpu-mutex/first_come.hpp"
#include "protocols/gpu-mutex/mutex.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using Shape = Litmus<Shared>;
using Words = Shape::Words;
using Results = std::vector<std::int64_t>;
using testing::AllOf;
using testing::HasSubstr;

constexpr Order relaxed = Order::relaxed;

On placed(const char* placement, const char* machine = "gpu") {
  On on{machine};
  on.settings.set("placement", placement);
  return on;
}

// Atomics of one scope, on actors that it does or does not reach.
struct Reach {
  On on;
  Scope scope;
  bool is_enough;
};

class AtEachScope : public testing::TestWithParam<Reach> {
 protected:
  static Shared::How how(Order order) { return {order, GetParam().scope}; }

  // The accesses are atomic to each other, so only the fences' scope is in question.
  static void fence(Shared& memory, Order order) { memory.fence(how(order)); }

  static bool allows(const Shape& shape, const Results& results) {
    return shape.outcomes(GetParam().on).contains(results);
  }
  static bool races(const Shape& shape) {
    const Finding finding = shape.verdict(GetParam().on);
    return finding.violated() && finding.kind == Kind::data_race;
  }
};

TEST_P(AtEachScope, MessagePassingNeedsBothFences) {
  for (const Order release : {relaxed, Order::release, Order::seq_cst}) {
    for (const Order acquire : {relaxed, Order::acquire, Order::seq_cst}) {
      const Shape shape{[&](Shared& memory, Words at) {
                          memory.store(at.x, 1, relaxed);
                          fence(memory, release);
                          memory.store(at.y, 1, relaxed);
                          return 0;
                        },
                        [&](Shared& memory, Words at) {
                          const auto flag = memory.load(at.y, relaxed);
                          fence(memory, acquire);
                          return 10 * flag + memory.load(at.x, relaxed);
                        }};
      EXPECT_EQ(allows(shape, {0, 10}),
                release == relaxed || acquire == relaxed || !GetParam().is_enough);
      EXPECT_TRUE(allows(shape, {0, 11}));
    }
  }
}

TEST_P(AtEachScope, APlainMessageNeedsAReleaseAndAnAcquire) {
  for (const Order release : {relaxed, Order::release}) {
    for (const Order acquire : {relaxed, Order::acquire}) {
      const Shape shape{[&](Shared& memory, Words at) {
                          memory.write(at.x, 1);
                          memory.store(at.y, 1, how(release));
                          return 0;
                        },
                        [&](Shared& memory, Words at) {
                          return memory.load(at.y, how(acquire)) == 1 ? memory.read(at.x) : 1;
                        }};
      EXPECT_EQ(races(shape), release == relaxed || acquire == relaxed || !GetParam().is_enough);
    }
  }
}

TEST_P(AtEachScope, StoreBufferingNeedsSequentiallyConsistentFences) {
  for (const Order order : {relaxed, Order::acq_rel, Order::seq_cst}) {
    const auto side = [&](Shared& memory, Ptr<Word> own, Ptr<Word> other) {
      memory.store(own, 1, relaxed);
      fence(memory, order);
      return memory.load(other, relaxed);
    };
    const Shape shape{[&](Shared& memory, Words at) { return side(memory, at.x, at.y); },
                      [&](Shared& memory, Words at) { return side(memory, at.y, at.x); }};
    EXPECT_EQ(allows(shape, {0, 0}), order != Order::seq_cst || !GetParam().is_enough);
  }
}

TEST_P(AtEachScope, ReadersAgreeOnTheOrderOfWritesOnlyAcrossSequentiallyConsistentFences) {
  for (const Order order : {relaxed, Order::acq_rel, Order::seq_cst}) {
    const auto look = [&](Shared& memory, Ptr<Word> first, Ptr<Word> second) {
      const auto seen = memory.load(first, relaxed);
      fence(memory, order);
      return 10 * seen + memory.load(second, relaxed);
    };
    const Shape iriw{[](Shared& memory, Words at) { return memory.exchange(at.x, 1, relaxed); },
                     [](Shared& memory, Words at) { return memory.exchange(at.y, 1, relaxed); },
                     [&](Shared& memory, Words at) { return look(memory, at.x, at.y); },
                     [&](Shared& memory, Words at) { return look(memory, at.y, at.x); }};
    EXPECT_EQ(allows(iriw, {0, 0, 10, 10}), order != Order::seq_cst || !GetParam().is_enough);
  }
}

TEST_P(AtEachScope, OneLocationIsCoherentOrElseRaces) {
  const Shape shape{[](Shared& memory, Words at) {
                      memory.store(at.x, 1, how(relaxed));
                      memory.store(at.x, 2, how(relaxed));
                      return 0;
                    },
                    [](Shared& memory, Words at) {
                      const auto first = memory.load(at.x, how(relaxed));
                      return 10 * first + memory.load(at.x, how(relaxed));
                    }};
  EXPECT_EQ(races(shape), !GetParam().is_enough);
  if (!GetParam().is_enough) return;
  EXPECT_EQ(shape.outcomes(GetParam().on),
            (std::set<Results>{{0, 0}, {0, 1}, {0, 2}, {0, 11}, {0, 12}, {0, 22}}));
}

std::vector<Reach> reaches() {
  std::vector<Reach> all;
  for (const Scope scope : {Scope::block, Scope::device, Scope::system}) {
    all.push_back({{"cpu"}, scope, true});
    all.push_back({placed("warp", "gpu-lockstep"), scope, true});
    all.push_back({placed("block"), scope, true});
    all.push_back({placed("grid"), scope, scope != Scope::block});
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Gpu, AtEachScope, testing::ValuesIn(reaches()),
                         [](const testing::TestParamInfo<Reach>& one) {
                           return std::string{name_of(one.param.scope)} + std::to_string(one.index);
                         });

TEST(ScopedMemory, SequentiallyConsistentAccessesBindOnlyEachOther) {
  for (const Order store : {Order::release, Order::seq_cst}) {
    for (const Order load : {Order::acquire, Order::seq_cst}) {
      const auto side = [&](Shared& memory, Ptr<Word> own, Ptr<Word> other) {
        memory.store(own, 1, store);
        return memory.load(other, load);
      };
      const Shape shape{[&](Shared& memory, Words at) { return side(memory, at.x, at.y); },
                        [&](Shared& memory, Words at) { return side(memory, at.y, at.x); }};
      EXPECT_EQ(shape.outcomes({"cpu"}).contains({0, 0}), store != load);
    }
  }
}

TEST(ScopedMemory, ASequentiallyConsistentFenceBindsSuchAccesses) {
  const Shape shape{[](Shared& memory, Words at) {
                      memory.store(at.x, 1, Order::seq_cst);
                      return memory.load(at.y, Order::seq_cst);
                    },
                    [](Shared& memory, Words at) {
                      memory.store(at.y, 1, relaxed);
                      memory.fence(Order::seq_cst);
                      return memory.load(at.x, relaxed);
                    }};
  EXPECT_EQ(shape.outcomes({"cpu"}), (std::set<Results>{{0, 1}, {1, 0}, {1, 1}}));
}

TEST(ScopedMemory, AStoreMayGoBeforeOneThatWasMadeEarlier) {
  const auto side = [](Shared& memory, Ptr<Word> first, Ptr<Word> second) {
    memory.store(first, 1, Order::release);
    memory.store(second, 2, Order::release);
    memory.barrier();
    return memory.read(first);
  };
  const Shape two_and_two{[&](Shared& memory, Words at) { return side(memory, at.x, at.y); },
                          [&](Shared& memory, Words at) { return side(memory, at.y, at.x); }};
  EXPECT_TRUE(two_and_two.verdict({"gpu"}).holds());
  EXPECT_TRUE(two_and_two.outcomes({"gpu"}).contains({1, 1}));
  EXPECT_FALSE(two_and_two.outcomes({"sc"}).contains({1, 1}));
}

TEST(ScopedMemory, AReleasePassesThroughUpdatesAndOnlyInPtxThroughItsActorsStores) {
  const auto reader = [](Shared& memory, Words at) {
    return memory.load(at.y, Order::acquire) == 2 ? memory.read(at.x) : 1;
  };
  const auto writer = [](bool updates) {
    return [updates](Shared& memory, Words at) -> Word {
      memory.write(at.x, 1);
      memory.store(at.y, 1, Order::release);
      if (updates) return memory.fetch_add(at.y, 1, relaxed);
      memory.store(at.y, 2, relaxed);
      return 0;
    };
  };
  EXPECT_TRUE((Shape{writer(true), reader}.verdict({"cpu"}).holds()));
  EXPECT_TRUE((Shape{writer(false), reader}.verdict({"gpu"}).holds()));
  EXPECT_EQ((Shape{writer(false), reader}.verdict({"cpu"}).kind), Kind::data_race);
}

TEST(ScopedMemory, ASpinOnAStaleValueEndsAndMayStillMissTheMessage) {
  const Shape shape{[](Shared& memory, Words at) {
                      memory.store(at.x, 1, relaxed);
                      memory.store(at.y, 1, relaxed);
                      return 0;
                    },
                    [](Shared& memory, Words at) {
                      Word message = 0;
                      memory.spin_until([&] {
                        if (memory.load(at.y, relaxed) == 0) return false;
                        message = memory.load(at.x, relaxed);
                        return true;
                      });
                      return message;
                    }};
  EXPECT_TRUE(shape.verdict({"gpu"}).holds());
  EXPECT_EQ(shape.outcomes({"gpu"}), (std::set<Results>{{0, 0}, {0, 1}}));
}

TEST(ScopedMemory, AtomicsThatOverlapInPartRace) {
  const Shape shape{
      [](Shared& memory, Words at) { return memory.exchange(at.x, 1, relaxed); },
      [](Shared& memory, Words at) { return memory.load(at.x.as<std::uint32_t>(), relaxed); }};
  EXPECT_THAT(shape.verdict({"gpu"}).message, HasSubstr("overlap only in part"));
}

TEST(LockStep, ALaneWaitsOnlyForThoseOfItsWarpInTheSameLoop) {
  const auto await = [](Shared& memory, Ptr<Word> flag, Site loop) {
    memory.spin_until([&] { return memory.load(flag, relaxed) == 1; }, loop);
  };
  const auto relay = [&](std::uint32_t second_line, const On& on) {
    const Shape shape{[](Shared& memory, Words at) { return memory.exchange(at.x, 1, relaxed); },
                      [&](Shared& memory, Words at) {
                        await(memory, at.x, {"relay.cpp", 1});
                        return memory.exchange(at.y, 1, relaxed);
                      },
                      [&](Shared& memory, Words at) {
                        await(memory, at.y, {"relay.cpp", second_line});
                        return 0;
                      }};
    return shape.verdict(on);
  };
  EXPECT_THAT(relay(1, placed("warp", "gpu-lockstep")).message,
              AllOf(HasSubstr("lane 1 waits for ever"),
                    HasSubstr("lane 2 cannot leave it until y changes"), HasSubstr("relay.cpp:1")));
  EXPECT_TRUE(relay(2, placed("warp", "gpu-lockstep")).holds());
  EXPECT_TRUE(relay(1, placed("block", "gpu-lockstep")).holds());
  EXPECT_TRUE(relay(1, placed("warp")).holds());
}

struct IgnoresTickets : gpu_mutex::Guarded {
  explicit IgnoresTickets(Setup& setup) : Guarded{setup}, next{setup.place<int>("next")} {}

  std::int64_t add(Shared& memory, std::int64_t amount) const {
    memory.mark("ticket", memory.fetch_add(next, 1, relaxed));
    memory.spin_until([&] { return memory.exchange(lock, 1, Order::acquire) == 0; });
    const auto before = counter.add(memory, amount);
    memory.store(lock, 0, Order::release);
    return before;
  }

  Ptr<int> next;
};

TEST(FirstComeFirstServed, FailsOnALockThatDrawsTicketsAndIgnoresThem) {
  auto lock = gpu_mutex::variant<IgnoresTickets>("ignores-tickets", "", {});
  const Scenario scenario{.actors = {{{0, 1, {1}}}, {{0, 1, {1}}}}};
  EXPECT_TRUE(first_failure(lock.definition(), scenario, {"gpu"}).holds());
  lock.property(gpu_mutex::first_come_first_served());
  const Finding finding = first_failure(lock.definition(), scenario, {"gpu"});
  EXPECT_EQ(finding.property, "first-come-first-served");
  EXPECT_EQ(finding.message, "Ticket 1 was not served right after ticket 0.");
}

}  // namespace
}  // namespace heddle::test
