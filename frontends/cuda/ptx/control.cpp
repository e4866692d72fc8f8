// Branches, calls and the end of a thread: section 9.7.12 of the PTX ISA.
#include "frontends/cuda/ptx/decoder.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

bool jump(Thread& thread, I from, std::uint32_t target) {
  const Instruction* to = &thread.function().code[target];
  if (to <= &from && --thread.laps_left == 0 && !thread.pause_in_loop()) return false;
  thread.next = to;
  return true;
}

void branch(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  decoding.take("uni");
  instruction.control = Control::branch;
  instruction.target = decoding.label(decoding.term(0)).statement;
  instruction.run = [](Thread& thread, I one) { return jump(thread, one, one.target); };
}

void indexed_branch(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  Decoding::require(decoding.take("idx"));
  decoding.take("uni");
  std::vector<std::uint32_t> table;
  for (const Term& target : decoding.label(decoding.term(1)).targets)
    table.push_back(decoding.label(target).statement);
  instruction.control = Control::indexed_branch;
  instruction.in[0] = decoding.input(0, {});
  instruction.target = static_cast<std::uint32_t>(decoding.function.tables.size());
  decoding.function.tables.push_back(std::move(table));
  instruction.run = [](Thread& thread, I one) {
    const auto& targets = thread.function().tables[one.target];
    const auto index = static_cast<std::uint32_t>(thread[one.in[0]]);
    return index < targets.size() ? jump(thread, one, targets[index])
                                  : thread.fail(one, Thread::Trouble::bad_jump);
  };
}

std::vector<Slot> slots_of(Decoding& decoding, std::size_t& operand) {
  std::vector<Slot> slots;
  if (operand >= decoding.count() || decoding.term(operand).form != Term::Form::list) return slots;
  for (const Term& item : decoding.term(operand++).items) {
    const auto place = decoding.place(item);
    Decoding::require(place.space == Space::param && place.base == frame_base);
    slots.push_back(
        {static_cast<std::uint32_t>(place.offset), static_cast<std::uint32_t>(place.size)});
  }
  return slots;
}

void call(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  decoding.take("uni");
  std::size_t operand = 0;
  Call call{.callee = {}, .results = slots_of(decoding, operand)};
  const Term& callee = decoding.term(operand++);
  call.arguments = slots_of(decoding, operand);
  const bool is_indirect = operand < decoding.count();
  if (!is_indirect) call.callee = callee.name;
  const bool is_outside =
      !is_indirect && !decoding.function.module.address_of_function(callee.name);
  instruction.control = call.callee == "__assertfail" ? Control::trap : Control::call;
  instruction.target = static_cast<std::uint32_t>(decoding.function.calls.size());
  decoding.function.calls.push_back(std::move(call));
  if (is_outside) {
    instruction.run = [](Thread& thread, I one) {
      return thread.call_outside(one, thread.function().calls[one.target]);
    };
    return;
  }
  instruction.in[0] = decoding.input(callee, {});
  instruction.asks = of_lane | of_block;
  instruction.run = [](Thread& thread, I one) {
    const Function* function = thread.function().module.function_at(thread[one.in[0]]);
    return function != nullptr ? thread.enter(*function, one)
                               : thread.fail(one, Thread::Trouble::bad_jump);
  };
}

void leave(Decoding& decoding) {
  decoding.take("uni");
  decoding.instruction.control = Control::leave;
  decoding.instruction.run = [](Thread& thread, I) { return thread.leave(); };
  if (decoding.name == "exit")
    decoding.instruction.run = [](Thread& thread, I) { return thread.exit(); };
}

void trap(Decoding& decoding) {
  decoding.instruction.control = Control::trap;
  decoding.instruction.run = [](Thread& thread, I one) {
    return thread.fail(one, Thread::Trouble::trap);
  };
}

}  // namespace

Opcodes control_opcodes() {
  return {{"bra", branch}, {"brx", indexed_branch}, {"call", call}, {"ret", leave},
          {"exit", leave}, {"trap", trap},          {"brkpt", trap}};
}

}  // namespace heddle::ptx
