// `dpor` against `dfs`, on generated programs that use what only the `rdma-*` machines have:
// accesses across lines, a store buffer, and atomics on parts of a word.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "base/random.hpp"
#include "runtime/nic.hpp"
#include "tests/support/effort.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

constexpr std::uint64_t most_interleavings = 2000;

// Two words at the end of one line, and one at the start of the next.
struct Words {
  std::array<Word, 3> all{};
};
struct Object {
  std::array<Word, 6> padding{};
  Words words;
  HEDDLE_FIELDS(words);
};

struct Pair {
  Word low = 0;
  Word high = 0;
};

Word digits(const Words& words) { return words.all[0] + 3 * words.all[1] + 9 * words.all[2]; }

// An operation's argument is the seed of its steps. It returns all that it saw.
struct Interpreter {
  Ptr<Words> words;

  explicit Interpreter(Setup& setup) : words{setup.place<Object>("object").field(&Object::words)} {}

  Word run(Remote& memory, std::uint64_t seed) const {
    Random random{seed};
    Word seen = 0;
    for (auto steps = 1 + random.below(2); steps > 0; --steps) {
      const bool by_cpu = memory.rank() == words.rank() && random.below(3) != 0;
      seen = 101 * seen + (by_cpu ? take(memory.cpu(), random)
                                  : take(random.below(4) == 0 ? memory.fenced() : memory, random));
    }
    return seen;
  }

  Word take(Shared cpu, Random& random) const {
    const auto at = words.as<Word>()[random.below(3)];
    switch (random.below(6)) {
      case 0: cpu.store(at, 1, Order::release); break;
      case 1: cpu.write(words.as<Word>()[random.below(2)].as<Pair>(), {2, 2}); break;
      case 2: cpu.fence(Order::seq_cst); break;
      case 3: return cpu.fetch_add(at, 1, Order::seq_cst);
      case 4: cpu.spin_until([&] { return cpu.load(at, Order::acquire) != 0; }); break;
      default: return cpu.load(at, Order::acquire);
    }
    return 0;
  }

  Word take(Remote memory, Random& random) const {
    const auto at = words.as<Word>()[random.below(3)];
    const Word value = random.below(2);
    Word found = 0;
    switch (random.below(8)) {
      case 0: return digits(memory.wait(memory.get(words)));
      case 1: memory.put(words, {{1, 2, 1}}); break;
      case 2: memory.put(at, 2); break;
      case 3: memory.flush(at.rank()); break;
      case 4: memory.fetch_add(at.as<std::uint32_t>()[random.below(2)], 1); break;
      case 5: return memory.wait(memory.fetch_add(at, 1));
      case 6: return memory.wait(memory.compare_swap(at, value, 1 - value));
      default:
        memory.spin_until([&] { return (found = digits(memory.wait(memory.get(words)))) != 0; });
    }
    return found;
  }
};

// Each operation's result and which others it precedes, then the memory.
std::vector<Word> outcome_of(const Trace& trace) {
  std::vector<Operation> operations = trace.operations;
  std::ranges::sort(operations, {}, &Operation::actor);
  std::vector<Word> outcome;
  for (const Operation& one : operations) {
    outcome.push_back(one.pending() ? ~Word{0} : static_cast<Word>(one.result.integer()));
    for (const Operation& other : operations) outcome.push_back(one.precedes(other) ? 1 : 0);
  }
  for (std::size_t at = 0; at < trace.memory.size(); at += sizeof(Word)) {
    outcome.push_back(detail::from_bytes<Word>(&trace.memory[at]));
  }
  return outcome;
}

TEST(NicReduction, ReachesExactlyWhatDfsDoes) {
  const auto definition =
      protocol<Interpreter>("program", "", operation<&Interpreter::run>("run", {range(0, 0)}))
          .definition();
  const auto wanted = effort(1500);
  std::uint64_t reduced = 0;
  for (std::uint64_t seed = 0, compared = 0; compared < wanted; ++seed) {
    Random random{seed};
    Scenario scenario;
    for (auto actors = 2 + random.below(3) / 2; actors > 0; --actors) {
      scenario.actors.push_back({{0, 1, {random.below(1U << 31U)}}});
    }
    On on{std::string{nic_kinds.at(random.below(nic_kinds.size())).name}, "dfs",
          most_interleavings};
    on.claims = Claims::on_everything();
    on.settings.set("atomics", random.below(4) == 0 ? "global" : "hca");
    const auto reach = [&](std::set<std::vector<Word>>& outcomes) {
      return for_each_execution(definition, scenario, on,
                                [&](const Trace& trace) { outcomes.insert(outcome_of(trace)); });
    };
    std::set<std::vector<Word>> all;
    std::set<std::vector<Word>> some;
    const auto interleavings = reach(all);
    if (interleavings == most_interleavings) continue;
    on.strategy = "dpor";
    if (reach(some) < interleavings) ++reduced;
    ASSERT_EQ(some, all) << "seed " << seed << " on " << on.machine;
    ++compared;
  }
  EXPECT_GT(reduced, wanted / 2);
}

}  // namespace
}  // namespace heddle::test
