// A program that is no protocol: its actors start others, and allocate and free memory.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "checker/faults.hpp"
#include "core/settings.hpp"
#include "model/model.hpp"
#include "runtime/actor_port.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One actor runs body 0, and `spawn(n)` starts an actor that runs body n.
class Threads final : public Program {
 public:
  struct Thread {
    ActorPort& port;
    Shared memory;
    Ptr<Word> word;     // It starts as 0,
    Ptr<Ptr<Word>> to;  // and this as null.

    [[nodiscard]] Actor spawn(Word body) const { return port.spawn(body, Site::here()); }
    void join(Actor other) const { port.join(other, Site::here()); }
    [[nodiscard]] Ptr<Word> allocate() const {
      const Address block = port.allocate(sizeof(Word), Site::here());
      return {block.rank, block.offset};
    }
    void free(Ptr<Word> block) const { port.free(block.address(), Site::here()); }
  };
  using Body = Word (*)(Thread&);

  Threads(std::vector<Body> bodies, Origin origin)
      : bodies_{std::move(bodies)}, origin_{std::make_shared<const Origin>(std::move(origin))} {
    auto layout = std::make_shared<Layout>();
    heddle::Setup setup{*layout, settings(), 1, 1};
    word_ = setup.place<Word>("word");
    to_ = setup.place<Ptr<Word>>("to");
    instance_ = {std::move(layout), {}, 1};
  }

  [[nodiscard]] const std::shared_ptr<const Origin>& origin() const override { return origin_; }
  [[nodiscard]] std::unique_ptr<Program> with_origin(Origin origin) const override {
    return std::make_unique<Threads>(bodies_, std::move(origin));
  }

  const Instance& prepare(Trace& trace, const Scenario& scenario) override {
    trace.names = {method_.name};
    trace.origin = origin_;
    trace.layout = instance_.layout;
    trace.scenario = scenario;
    return instance_;
  }
  void run(ActorPort& port, std::span<const Invocation> /*script*/) const override {
    run_spawned(port, 0);
  }
  void run_spawned(ActorPort& port, Word argument) const override {
    Thread thread{port, Shared{port}, word_, to_};
    port.begin_operation(method_, {});
    port.end_operation(bodies_[argument](thread));
  }

 private:
  std::vector<Body> bodies_;
  std::shared_ptr<const Origin> origin_;
  detail::Method method_{.name = "run", .domains = {}, .usage = {}};
  Instance instance_;
  Ptr<Word> word_;
  Ptr<Ptr<Word>> to_;
};

using Thread = Threads::Thread;

struct Endings {
  std::set<std::int64_t> results;  // Of the first actor.
  std::set<Kind> kinds;
  std::string messages;
};

Endings endings_of(const std::string& machine_name, std::vector<Threads::Body> bodies,
                   const model::StrategyKind& strategy = model::dpor_strategy()) {
  const auto machines = model::machines();
  const auto& machine = *std::ranges::find(machines, machine_name, &model::MachineKind::name);
  const Threads program{
      std::move(bodies),
      {.settings = resolve(model::parameters_of(machine), {}, {}), .machine = machine_name}};
  const Scenario scenario{.actors = {{Invocation{}}}};
  Endings endings;
  model::open(program, machine, strategy)
      ->run({{&scenario, 1}, Batch::exhaust}, [&](const Trace& trace) {
        if (const Finding finding = judge_faults(trace); finding.holds()) {
          endings.results.insert(trace.operations.front().result.integer());
        } else {
          endings.kinds.insert(finding.kind);
          endings.messages += finding.message;
        }
        return Flow::go_on;
      });
  return endings;
}

class Programs : public testing::TestWithParam<std::string> {};

TEST_P(Programs, SpawnAndJoinOrderPlainAccesses) {
  const auto parent = [](Thread& self) {
    self.memory.write(self.word, 1);
    self.join(self.spawn(1));
    return self.memory.read(self.word);
  };
  const auto child = [](Thread& self) {
    self.memory.write(self.word, self.memory.read(self.word) + 1);
    return Word{0};
  };
  const Endings endings = endings_of(GetParam(), {parent, child});
  EXPECT_THAT(endings.results, ElementsAre(2));
  EXPECT_TRUE(endings.kinds.empty()) << endings.messages;
}

TEST_P(Programs, ActorsThatAreSpawnedInAnyOrderRunInEveryOrder) {
  const auto parent = [](Thread& self) {
    const Actor first = self.spawn(1);
    const Actor second = self.spawn(1);
    self.join(first);
    self.join(second);
    return self.memory.read(self.word);
  };
  const auto child = [](Thread& self) {
    self.join(self.spawn(2));
    return Word{0};
  };
  const auto grandchild = [](Thread& self) {
    self.memory.store(self.word, self.memory.load(self.word, Order::seq_cst) + 1, Order::seq_cst);
    return Word{0};
  };
  EXPECT_THAT(endings_of(GetParam(), {parent, child, grandchild}).results, ElementsAre(1, 2));
}

TEST_P(Programs, ABlockThatIsFreedTooSoonIsFound) {
  const auto owner = [](Thread& self) {
    const auto block = self.allocate();
    self.memory.store(self.to, block, Order::release);
    const Actor reader = self.spawn(1);
    self.memory.store(self.to, {}, Order::release);
    self.free(block);
    self.join(reader);
    return Word{0};
  };
  const auto reader = [](Thread& self) {
    const auto block = self.memory.load(self.to, Order::acquire);
    return block ? self.memory.load(block, Order::relaxed) : 0;
  };
  const Endings endings = endings_of(GetParam(), {owner, reader});
  EXPECT_TRUE(endings.kinds.contains(Kind::invalid_access));
  EXPECT_THAT(endings.messages, HasSubstr("which actor 0 had freed"));
  EXPECT_THAT(endings.results, ElementsAre(0));
}

TEST_P(Programs, ABlockMayBeFreedOnceItsReaderIsJoinedButNotTwice) {
  const auto reader = [](Thread& self) { return self.memory.read(self.memory.read(self.to)); };
  const auto once = [](Thread& self) {
    self.memory.write(self.to, self.allocate());
    self.join(self.spawn(1));
    self.free(self.memory.read(self.to));
    return Word{0};
  };
  EXPECT_TRUE(endings_of(GetParam(), {once, reader}).kinds.empty());
  const auto twice = [](Thread& self) {
    const auto block = self.allocate();
    self.free(block);
    self.free(block);
    return Word{0};
  };
  EXPECT_THAT(endings_of(GetParam(), {twice}).kinds, ElementsAre(Kind::invalid_access));
}

TEST_P(Programs, JoiningAnActorThatNeverEndsIsAHang) {
  const auto parent = [](Thread& self) {
    self.join(self.spawn(1));
    return Word{0};
  };
  const auto child = [](Thread& self) {
    self.memory.spin_until([&] { return self.memory.load(self.word, Order::acquire) != 0; });
    return Word{0};
  };
  EXPECT_THAT(endings_of(GetParam(), {parent, child}).kinds, ElementsAre(Kind::no_progress));
}

INSTANTIATE_TEST_SUITE_P(Machines, Programs, testing::Values("sc", "cpu", "gpu"),
                         [](const testing::TestParamInfo<std::string>& one) { return one.param; });

TEST(WeakPrograms, AnAccessThatAFreeDoesNotWaitForIsARace) {
  const auto owner = [](Thread& self) {
    const auto block = self.allocate();
    self.memory.write(self.to, block);
    const Actor reader = self.spawn(1);
    self.memory.spin_until([&] { return self.memory.load(self.word, Order::relaxed) == 1; });
    self.free(block);
    self.join(reader);
    return Word{0};
  };
  const auto reader = [](Thread& self) {
    const Word found = self.memory.load(self.memory.read(self.to), Order::relaxed);
    self.memory.store(self.word, 1, Order::relaxed);
    return found;
  };
  EXPECT_THAT(endings_of("cpu", {owner, reader}).kinds, ElementsAre(Kind::data_race));
  EXPECT_TRUE(endings_of("sc", {owner, reader}).kinds.empty());
}

}  // namespace
}  // namespace heddle::test
