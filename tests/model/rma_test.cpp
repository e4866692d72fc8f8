// Each rule of machine `rma`: what it allows, and what it forbids.
#include <gmock/gmock.h>

#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using RemoteTest = Litmus<Remote>;
using Words = RemoteTest::Words;
using Outcomes = std::set<std::vector<std::int64_t>>;

const On rma{"rma"};
constexpr Rank home{0};

Word sees_y_then_x(Remote& memory, Words at) {
  const Word y = memory.wait(memory.fetch(at.y));
  return 10 * y + memory.wait(memory.fetch(at.x));
}

// Writes x, does `between`, and writes y. Returns whether another rank can see y without x.
bool can_reorder(const std::function<void(Remote&, const Handle&)>& between, const On& on = rma) {
  const auto writer = [&](Remote& memory, Words at) {
    between(memory, memory.replace(at.x, 1));
    memory.replace(at.y, 1);
    return 0;
  };
  return RemoteTest{writer, sees_y_then_x}.outcomes(on).contains({0, 10});
}

TEST(Rma, OnlyAFlushOrdersWritesToTwoLocations) {
  EXPECT_TRUE(can_reorder([](Remote&, const Handle&) {}));
  EXPECT_TRUE(can_reorder([](Remote& memory, const Handle& write) { memory.wait(write); }));
  EXPECT_TRUE(can_reorder([](Remote& memory, const Handle&) { memory.flush_local(home); }));
  EXPECT_TRUE(can_reorder([](Remote& memory, const Handle&) { memory.flush(Rank{1}); }));
  EXPECT_FALSE(can_reorder([](Remote& memory, const Handle&) { memory.flush(home); }));
  EXPECT_FALSE(can_reorder([](Remote& memory, const Handle&) { memory.flush_all(); }));
  EXPECT_FALSE(can_reorder([](Remote&, const Handle&) {}, {"sc"}));
}

TEST(Rma, AtomicsOfOneOriginOnOneLocationKeepTheirOrder) {
  const RemoteTest test{[](Remote& memory, Words at) {
    memory.replace(at.x, 1);
    memory.fetch_add(at.x, 2);
    return memory.wait(memory.fetch(at.x));
  }};
  EXPECT_EQ(test.outcomes(rma), (Outcomes{{3}}));
}

TEST(Rma, FetchesMayPassEachOtherUnlessFenced) {
  for (const bool is_fenced : {false, true}) {
    const auto writer = [](Remote& memory, Words at) {
      memory.wait(memory.exchange(at.x, 1));
      return memory.wait(memory.exchange(at.y, 1));
    };
    const auto reader = [&](Remote& memory, Words at) {
      const auto y = memory.fetch(at.y);
      const auto x = (is_fenced ? memory.fenced() : memory).fetch(at.x);
      memory.flush(home);
      return 10 * *y + *x;
    };
    EXPECT_EQ((RemoteTest{writer, reader}.outcomes(rma).contains({0, 10})), !is_fenced);
  }
}

TEST(Rma, LookingAtAResultEarlyIsAnInvalidAccess) {
  const RemoteTest test{[](Remote& memory, Words at) { return *memory.get(at.x); }};
  EXPECT_EQ(test.verdict(rma).kind, Kind::invalid_access);
  EXPECT_TRUE(test.verdict({"sc"}).holds());
}

TEST(Rma, APutOrGetRacesWithWhateverConflicts) {
  const std::vector<std::pair<std::string, RemoteTest::Body>> accesses{
      {"get", [](Remote& memory, Words at) { return memory.wait(memory.get(at.x)); }},
      {"put", [](Remote& memory, Words at) { return memory.put(at.x, 1), 0; }},
      {"fetch", [](Remote& memory, Words at) { return memory.wait(memory.fetch(at.x)); }},
      {"add", [](Remote& memory, Words at) { return memory.wait(memory.fetch_add(at.x, 1)); }},
      {"load", [](Remote& memory, Words at) { return memory.cpu().read(at.x); }},
      {"store", [](Remote& memory, Words at) { return memory.cpu().write(at.x, 1), 0; }},
      {"elsewhere", [](Remote& memory, Words at) { return memory.put(at.y, 1), 0; }},
  };
  std::set<std::string> races;
  for (const auto& [name, owner] : accesses) {
    for (const auto& [other_name, other] : std::span{accesses}.first(4)) {
      const Finding finding = RemoteTest{owner, other}.verdict(rma);
      if (finding.holds()) continue;
      EXPECT_EQ(finding.kind, Kind::data_race);
      EXPECT_EQ(finding.witness.size(), 2);
      races.insert(std::string{name}.append(" ").append(other_name));
    }
  }
  EXPECT_EQ(races, (std::set<std::string>{"get put", "get add", "put get", "put put", "put fetch",
                                          "put add", "fetch put", "add get", "add put", "load put",
                                          "store get", "store put", "store add"}));
}

TEST(Rma, AnOriginRacesWithItselfUntilItFlushes) {
  for (const bool flushes : {false, true}) {
    const RemoteTest test{[&](Remote& memory, Words at) {
      memory.put(at.x, 1);
      flushes ? memory.flush(home) : memory.flush_local(home);
      return memory.wait(memory.get(at.x));
    }};
    EXPECT_EQ(test.verdict(rma).holds(), flushes);
  }
}

TEST(Rma, AnAtomicWhoseResultIsThereIsNotYetCompleteAtItsTarget) {
  for (const bool flushes : {false, true}) {
    const RemoteTest test{[&](Remote& memory, Words at) {
      memory.wait(memory.fetch_add(at.x, 1));
      if (flushes) memory.flush(home);
      return memory.wait(memory.get(at.x));
    }};
    EXPECT_EQ(test.verdict(rma).holds(), flushes);
  }
}

TEST(Rma, ABarrierCompletesNothing) {
  for (const bool flushes : {false, true}) {
    const auto writer = [&](Remote& memory, Words at) {
      memory.put(at.x, 1);
      if (flushes) memory.flush(home);
      memory.barrier();
      return 0;
    };
    const auto reader = [](Remote& memory, Words at) {
      memory.barrier();
      return memory.wait(memory.get(at.x));
    };
    const RemoteTest test{writer, reader};
    EXPECT_THAT(test.verdict(rma).message,
                HasSubstr(flushes ? "" : "did not wait for rank 0's put of x"));
    EXPECT_EQ(test.verdict(rma).holds(), flushes);
    EXPECT_EQ(test.outcomes(rma), flushes ? (Outcomes{{0, 1}}) : Outcomes{});
  }
}

}  // namespace
}  // namespace heddle::test
