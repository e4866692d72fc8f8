#include "frontends/litmus/interpreter.hpp"

#include <algorithm>
#include <array>

namespace heddle::litmus {
namespace {

using Type = Instruction::Type;
using Cell = Ptr<std::int64_t>;

// All that a thread carries from one backward jump to the next.
struct Context {
  std::uint64_t next = 0;
  std::array<std::int64_t, most_registers> registers{};

  [[nodiscard]] std::int64_t operator[](const Operand& operand) const {
    return operand.from ? registers.at(*operand.from) : operand.value;
  }
};

class Interpreter {
 public:
  Interpreter(const Test& test, Setup& setup) : test_{&test} {
    for (std::size_t n = 0; n < test.locations.size(); ++n) {
      cells_.at(n) = setup.place(test.locations[n].name, test.locations[n].initial);
    }
  }

  // The whole thread is one spin, and each backward jump ends a try.
  Sequence run(Shared& memory) const {
    const Thread& thread = test_->threads[number(memory.actor())];
    Context context;
    std::ranges::transform(thread.registers, context.registers.begin(), &Variable::initial);
    memory.spin_until(
        context, [&] { return runs_to_its_end(memory, thread, context); }, first_loop_of(thread));
    Sequence registers = memory.sequence();
    for (std::size_t n = 0; n < thread.registers.size(); ++n) {
      registers.push_back(context.registers.at(n));
    }
    return registers;
  }

 private:
  [[nodiscard]] Site site_of(const Instruction& one) const {
    return {test_->file.c_str(), one.line};
  }

  [[nodiscard]] Site first_loop_of(const Thread& thread) const {
    for (std::size_t n = 0; n < thread.code.size(); ++n) {
      const Instruction& one = thread.code[n];
      if (one.type >= Type::jump_if_equal && one.target <= n) return site_of(one);
    }
    return {};
  }

  bool runs_to_its_end(Shared& memory, const Thread& thread, Context& context) const {
    while (context.next < thread.code.size()) {
      const auto here = context.next++;
      const Instruction& one = thread.code[here];
      const auto given = static_cast<Word>(context[one.value]);
      const Word value = one.subtracts ? -given : given;
      const auto other = static_cast<Word>(context[one.other]);
      if (one.type < Type::jump_if_equal) {
        const Word result =
            one.type == Type::sum
                ? other + value
                : static_cast<Word>(access(memory, one, static_cast<std::int64_t>(value),
                                           static_cast<std::int64_t>(other)));
        if (one.result) context.registers.at(*one.result) = static_cast<std::int64_t>(result);
      } else if ((value == other) == (one.type == Type::jump_if_equal)) {
        context.next = one.target;
        if (one.target <= here) return false;
      }
    }
    return true;
  }

  std::int64_t access(Shared& memory, const Instruction& one, std::int64_t value,
                      std::int64_t expected) const {
    const Shared::How how{one.order, one.scope, site_of(one)};
    const Cell cell = cells_.at(one.target);
    switch (one.action) {
      case Action::read: return memory.read(cell, how.site);
      case Action::load: return memory.load(cell, how);
      case Action::exchange: return memory.exchange(cell, value, how);
      case Action::compare_swap: return memory.compare_swap(cell, expected, value, how);
      case Action::add: return memory.fetch_add(cell, value, how);
      case Action::bit_and: return memory.fetch_and(cell, value, how);
      case Action::bit_or: return memory.fetch_or(cell, value, how);
      case Action::bit_xor: return memory.fetch_xor(cell, value, how);
      case Action::min: return memory.fetch_min(cell, value, how);
      case Action::max: return memory.fetch_max(cell, value, how);
      case Action::write: memory.write(cell, value, how.site); break;
      case Action::store: memory.store(cell, value, how); break;
      default: memory.fence(how);
    }
    return 0;
  }

  const Test* test_;
  std::array<Cell, most_locations> cells_{};
};

std::int64_t value_of(const Condition::Term& term, const Test& test, const Trace& trace) {
  if (!term.operand.from) return term.operand.value;
  if (term.thread) {
    const auto run = std::ranges::find(trace.operations, Actor{*term.thread}, &Operation::actor);
    return run->result[*term.operand.from].integer();
  }
  const auto location = trace.layout->find(test.locations[*term.operand.from].name);
  return detail::from_bytes<std::int64_t>(&trace.memory[location.value().extent.offset]);
}

bool is_true(const Condition& condition, const Test& test, const Trace& trace) {
  const auto holds = [&](const Condition& part) { return is_true(part, test, trace); };
  switch (condition.type) {
    case Condition::Type::negation: return std::ranges::none_of(condition.parts, holds);
    case Condition::Type::all: return std::ranges::all_of(condition.parts, holds);
    case Condition::Type::any: return std::ranges::any_of(condition.parts, holds);
    case Condition::Type::equal: break;
  }
  return value_of(condition.left, test, trace) == value_of(condition.right, test, trace);
}

}  // namespace

detail::Definition protocol_of(const Test& test) {
  return {.name = test.name,
          .route = Route::direct,
          .methods = {operation<&Interpreter::run>("run").bound_to<Interpreter>()},
          .construct =
              [&test](Setup& setup) {
                const Interpreter interpreter{test, setup};
                const auto bytes = std::as_bytes(std::span{&interpreter, 1});
                return std::vector(bytes.begin(), bytes.end());
              },
          .backend = "cuda"};
}

Scenario scenario_of(const Test& test) {
  return {.actors = std::vector<Script>(test.threads.size(), Script(1))};
}

bool meets_condition(const Test& test, const Trace& trace) {
  return is_true(test.condition, test, trace);
}

}  // namespace heddle::litmus
