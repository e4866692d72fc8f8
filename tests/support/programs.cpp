#include "tests/support/programs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/random.hpp"

namespace heddle::test {
namespace {

using Code = RandomProgram::Code;
using Instruction = RandomProgram::Instruction;

struct Pair {
  Word low = 0;
  Word high = 0;
};

// An operation returns all that it saw, as the digits of one number.
struct Interpreter {
  const RandomProgram* program;
  Ptr<Word> words;

  template <class Memory>
  Word run(Memory& memory, std::size_t body) const {
    Word seen = 0;
    for (const Instruction& step : program->bodies[body]) {
      if (step.code == Code::return_if_seen && seen != 0) break;
      seen = 64 * seen + take(memory, step, seen);
    }
    return seen;
  }

  template <class Memory>
  Word take(Memory& memory, const Instruction& step, Word seen) const {
    const auto look = [&](Code code, std::uint32_t word) {
      return access(memory, {code, word % 3, step.value, true, step.order, step.scope});
    };
    Word found = 0;
    switch (step.code) {
      case Code::await:
        memory.spin_until([&] { return (found = look(Code::load, step.word)) != 0; });
        break;
      case Code::await_either:
        memory.spin_until([&] {
          found = look(Code::load, step.word);
          return (found = 8 * found + look(Code::load, step.word + 1)) != 0;
        });
        break;
      case Code::lock:
        memory.spin_until([&] { return look(Code::swap, step.word) == step.value % 2; });
        break;
      case Code::choose: return memory.choose(2);
      case Code::barrier: memory.barrier(); break;
      case Code::mark: memory.mark("mark"); break;
      case Code::return_if_seen: break;
      case Code::check: memory.check(seen == 0); break;
      case Code::ballot: return access(memory, {.code = step.code, .value = seen});
      default: return access(memory, step);
    }
    return found;
  }

  Word access(Shared& memory, const Instruction& step) const {
    const auto at = words[step.word];
    const Shared::How how{step.order, step.scope};
    switch (step.code) {
      case Code::own_load:
      case Code::load: return memory.load(at, how);
      case Code::own_store:
      case Code::store: memory.store(at, step.value, how); break;
      case Code::swap: return memory.compare_swap(at, step.value % 2, step.value + 1, how);
      case Code::add: return memory.fetch_add(at, step.value, how);
      case Code::read: return memory.read(at);
      case Code::write: memory.write(at, step.value); break;
      case Code::read_both: return digits(memory.read(words.as<Pair>()));
      case Code::write_both: memory.write(words.as<Pair>(), {step.value, step.value}); break;
      case Code::sync_warp: memory.sync_warp(); break;
      case Code::ballot: return memory.ballot(step.value != 0);
      default: memory.fence(how);
    }
    return 0;
  }

  Word access(Remote& plain, const Instruction& step) const {
    const auto at = words[step.word];
    Remote memory = step.order == Order::seq_cst ? plain.fenced() : plain;
    Shared cpu = memory.cpu();
    const auto finish = [&](auto access) -> Word {
      return step.waits ? digits(memory.wait(access)) : 0;
    };
    const bool is_owner = memory.rank() == at.rank();
    switch (step.code) {
      case Code::own_load: return is_owner ? access(cpu, step) : finish(memory.fetch(at));
      case Code::own_store:
        return is_owner ? access(cpu, step) : finish(memory.exchange(at, step.value));
      case Code::fence: return access(cpu, step);
      case Code::load: return finish(memory.fetch(at));
      case Code::swap: return finish(memory.compare_swap(at, step.value % 2, step.value + 1));
      case Code::add: return finish(memory.fetch_add(at, step.value));
      case Code::read: return finish(memory.get(at));
      case Code::read_both: return finish(memory.get(words.as<Pair>()));
      case Code::store: memory.replace(at, step.value); break;
      case Code::write: memory.put(at, step.value); break;
      case Code::write_both: memory.put(words.as<Pair>(), {step.value, step.value}); break;
      default: memory.flush_local(at.rank());
    }
    if (step.waits) memory.flush(at.rank());
    return 0;
  }

  static Word digits(Word word) { return word; }
  static Word digits(Pair pair) { return 8 * pair.low + pair.high; }
};

Instruction draw_instruction(Random& random) {
  // Half are the atomics, which programs need in order to affect each other.
  const auto codes = static_cast<std::uint32_t>(random.below(2) == 0 ? Code::add : Code::check) + 1;
  return {.code = static_cast<Code>(random.below(codes)),
          .word = random.below(1 + random.below(3)),
          .value = random.below(3),
          .waits = random.below(3) != 0,
          .order = static_cast<Order>(random.below(5)),
          .scope = static_cast<Scope>(random.below(3))};
}

}  // namespace

RandomProgram::RandomProgram(std::uint64_t seed, Route route)
    : definition{.name = "program", .route = route} {
  Random random{seed};
  const auto draw_operation = [&](Script& script) {
    script.push_back({0, 1, {std::ssize(bodies)}});
    bodies.emplace_back();
  };
  scenario.actors.resize(2 + random.below(3) / 2 + random.below(8) / 7);
  for (Script& script : scenario.actors) {
    for (auto count = 1 + random.below(3) / 2; count > 0; --count) draw_operation(script);
  }
  if (random.below(4) == 0) draw_operation(scenario.before);
  if (random.below(4) == 0) draw_operation(scenario.after);
  const auto steps = bodies.size() + random.below(route == Route::remote ? 3 : 6);
  for (std::size_t n = 0; n < steps; ++n) {
    const bool fills_a_gap = n < bodies.size() && random.below(8) != 0;
    bodies[fills_a_gap ? n : random.below(bodies.size())].push_back(draw_instruction(random));
  }

  definition.construct = [this](Setup& setup) {
    const Interpreter state{this, setup.array<Word>("words", 3)};
    const auto bytes = std::as_bytes(std::span{&state, 1});
    return std::vector(bytes.begin(), bytes.end());
  };
  definition.methods.push_back(
      route == Route::remote
          ? operation<&Interpreter::run<Remote>>("run", {range(0, 0)}).bound_to<Interpreter>()
          : operation<&Interpreter::run<Shared>>("run", {range(0, 0)}).bound_to<Interpreter>());
  if (random.below(3) != 0)
    definition.properties.push_back(sometimes("overlap", operations_overlap));
}

void RandomProgram::make_seq_cst() {
  for (auto& body : bodies) {
    for (Instruction& step : body) {
      if (step.code == Code::read || step.code == Code::read_both) step.code = Code::load;
      if (step.code == Code::write || step.code == Code::write_both) step.code = Code::store;
      // A fence at either end of an operation makes it last longer on `cpu` alone.
      if (step.code == Code::fence || step.code == Code::flush) step.code = Code::load;
      step.order = Order::seq_cst;
    }
  }
}

void RandomProgram::add_meeting(Code code, std::uint64_t seed) {
  Random random{seed};
  for (const Script& script : scenario.actors) {
    auto& body = bodies[static_cast<std::size_t>(script.front().arguments[0])];
    body.insert(body.begin() + random.below(body.size() + 1), {.code = code});
  }
}

bool RandomProgram::has_spins() const {
  return std::ranges::any_of(bodies, [](const auto& body) {
    return std::ranges::any_of(body, [](const Instruction& step) {
      return step.code >= Code::await && step.code <= Code::lock;
    });
  });
}

std::string RandomProgram::listing() const {
  std::string text;
  for_each_script(scenario, [&](const Script& script, Actor actor, Phase phase) {
    for (const Invocation& call : script) {
      text += fmt::format("\nphase {} actor {}:", static_cast<int>(phase), number(actor));
      for (const Instruction& step : bodies[static_cast<std::size_t>(call.arguments[0])]) {
        text += fmt::format(" (code {} word {} value {} waits {} order {} scope {})",
                            static_cast<int>(step.code), step.word, step.value, step.waits,
                            static_cast<int>(step.order), static_cast<int>(step.scope));
      }
    }
  });
  return text;
}

}  // namespace heddle::test
