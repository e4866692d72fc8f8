#include "tests/model/search/looping_protocol.hpp"

#include <fmt/format.h>

#include "base/random.hpp"

namespace heddle::test {
namespace {

using Code = LoopingProtocol::Code;
using Loops = LoopingProtocol::Loops;

constexpr std::uint32_t most_bodies = 6;

// The same atomics in either memory.
struct Direct {
  Shared& memory;
  Order order;

  Word load(Ptr<Word> at) { return memory.load(at, order); }
  void store(Ptr<Word> at, Word value) { memory.store(at, value, order); }
  Word add(Ptr<Word> at, Word value) { return memory.fetch_add(at, value, order); }
  Word swap(Ptr<Word> at, Word from, Word to) { return memory.compare_swap(at, from, to, order); }
};

struct Flushed {
  Remote& memory;
  Order order;

  Word load(Ptr<Word> at) { return memory.wait(memory.fetch(at)); }
  void store(Ptr<Word> at, Word value) {
    memory.replace(at, value);
    memory.flush(at.rank());
  }
  Word add(Ptr<Word> at, Word value) { return memory.wait(memory.fetch_add(at, value)); }
  Word swap(Ptr<Word> at, Word from, Word to) {
    return memory.wait(memory.compare_swap(at, from, to));
  }
};

struct Looper {
  const LoopingProtocol* protocol;
  Ptr<Word> words, lock, links;

  // It returns all that it saw, as the digits of one number.
  template <class Atomics, class Memory>
  Word run(Memory& memory, std::uint32_t body) const {
    Word seen = 0;
    for (const auto& step : protocol->bodies[body]) {
      seen = 16 * seen + take(Atomics{memory, step.order}, step, links[body]);
    }
    return seen;
  }

  template <class Body>
  void loop(Memory& memory, Body body) const {
    if (protocol->loops == Loops::declared) return memory.spin_until(body);
    if (protocol->loops == Loops::plain) {
      while (!body()) {
      }
      return;
    }
    for (int tries = 1; !body(); ++tries) memory.check(tries < 3);
  }

  template <class Atomics>
  Word take(Atomics atomics, const LoopingProtocol::Instruction& step, Ptr<Word> link) const {
    Memory& memory = atomics.memory;
    const auto at = words[step.word];
    Word found = 0;
    const auto retry = [&](auto body) { loop(memory, body); };
    const auto increment = [&](bool prepares) {
      retry([&] {
        const Word before = atomics.load(at);
        if (prepares) atomics.store(link, before + 1);
        if (atomics.swap(at, before, before + 1) != before) return false;
        found = before;
        return true;
      });
    };
    switch (step.code) {
      case Code::load: return atomics.load(at);
      case Code::store: atomics.store(at, step.value); break;
      case Code::add: return atomics.add(at, step.value);
      case Code::mark: memory.mark("mark", static_cast<std::int64_t>(step.value)); break;
      case Code::choose: return memory.choose(2);
      case Code::ask_who: return atomics.add(at, number(memory.actor()));
      case Code::await: retry([&] { return atomics.load(at) != 0; }); break;
      case Code::increment: increment(false); break;
      case Code::push: increment(true); break;
      case Code::peek: return atomics.load(links);
      case Code::guess:
        retry([&] { return std::exchange(found, atomics.swap(at, found, found + 1)) == found; });
        break;
      case Code::section:
        retry([&] { return atomics.swap(lock, 0, 1) == 0; });
        memory.mark("enter");
        atomics.add(lock, ~Word{0});
        break;
      case Code::back_out:
        retry([&] {
          const Word before = atomics.add(lock, 2);
          atomics.add(lock, ~Word{1});
          return before % 2 == 0;
        });
        break;
    }
    return found;
  }
};

}  // namespace

LoopingProtocol::LoopingProtocol(std::uint64_t seed, Route route, Loops loops)
    : loops{loops}, definition{.name = "looping", .route = route} {
  Random random{seed};
  definition.symmetric = random.below(3) == 0;
  const bool is_relaxed = random.below(2) == 0;
  const auto draw_script = [&] {
    Script script;
    for (auto count = 1 + random.below(4) / 3; count > 0; --count) {
      script.push_back({0, 1, {std::ssize(bodies)}});
      auto& body = bodies.emplace_back(1 + random.below(route == Route::remote ? 4 : 3) / 2);
      for (Instruction& step : body) {
        step = {static_cast<Code>(random.below(static_cast<std::uint32_t>(Code::back_out) + 1)),
                random.below(3) / 2, 1 + random.below(2),
                is_relaxed ? static_cast<Order>(random.below(5)) : Order::seq_cst};
      }
    }
    return script;
  };
  for (auto count = 2 + random.below(2); count > 0; --count) {
    const bool is_a_twin = definition.symmetric && !scenario.actors.empty() && random.below(4) != 0;
    scenario.actors.push_back(is_a_twin ? Script{scenario.actors.back()} : draw_script());
  }

  definition.construct = [this](Setup& setup) {
    const Looper state{this, setup.array<Word>("words", 2), setup.place<Word>("lock"),
                       setup.array<Word>("links", most_bodies)};
    const auto bytes = std::as_bytes(std::span{&state, 1});
    return std::vector(bytes.begin(), bytes.end());
  };
  definition.methods.push_back(
      route == Route::remote
          ? operation<&Looper::run<Flushed, Remote>>("run", {range(0, 0)}).bound_to<Looper>()
          : operation<&Looper::run<Direct, Shared>>("run", {range(0, 0)}).bound_to<Looper>());
}

std::string LoopingProtocol::listing() const {
  std::string text =
      fmt::format("loops {} symmetric {}", static_cast<int>(loops), definition.symmetric);
  for_each_script(scenario, [&](const Script& script, Actor actor, Phase /*phase*/) {
    for (const Invocation& call : script) {
      text += fmt::format("\nactor {} run({}):", number(actor), call.arguments[0]);
      for (const Instruction& step : bodies[static_cast<std::size_t>(call.arguments[0])]) {
        text += fmt::format(" (code {} word {} value {} order {})", static_cast<int>(step.code),
                            step.word, step.value, static_cast<int>(step.order));
      }
    }
  });
  return text;
}

}  // namespace heddle::test
