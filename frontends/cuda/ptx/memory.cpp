// Loads, stores, atomics and fences, in the terms of the memory model in chapter 8 of the PTX ISA.
#include <cstring>

#include "frontends/cuda/ptx/decoder.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

// These say only how an access is cached.
void pass_over_hints(Decoding& decoding) {
  decoding.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  decoding.take("nc");
  decoding.pass_over({"L1::", "L2::"});
}

std::optional<Order> take_order(Decoding& decoding) {
  const auto order = decoding.take_any({"relaxed", "acquire", "release", "acq_rel", "sc"});
  return order ? std::optional{static_cast<Order>(*order)} : std::nullopt;
}

// With no launch of clusters, each block is its own.
Scope take_scope(Decoding& decoding) {
  constexpr std::array scopes{Scope::block, Scope::block, Scope::device, Scope::device,
                              Scope::system};
  return scopes.at(decoding.take_any({"cta", "cluster", "gpu", "gl", "sys"}).value_or(2));
}

// `mode` is how many registers hold a value, and `mask` and `sign` are for one of them.
Names::Place take_access(Decoding& decoding, std::size_t address) {
  Instruction& instruction = decoding.instruction;
  pass_over_hints(decoding);
  instruction.space = decoding.take_space();
  const unsigned count = 1U << decoding.take_any({"v1", "v2", "v4"}).value_or(0);
  const Type type = decoding.take_own_type();
  const unsigned size = count * type.size * type.count;
  Decoding::require(size <= sizeof(detail::Bits) &&
                    decoding.term(address).form == Term::Form::address);
  instruction.size = static_cast<std::uint8_t>(size);
  instruction.mode = static_cast<std::uint8_t>(type.size > sizeof(Word) ? 2 : count);
  const auto place = decoding.place(decoding.term(address));
  instruction.in[0] = place.base;
  instruction.offset = place.offset;
  // A function's parameters, unlike a kernel's, are in local memory.
  if (place.space == Space::param && place.base == zero) {
    instruction.offset += param_window;
  } else if (place.space == Space::shared || place.space == Space::local) {
    instruction.space = place.space;
  } else if (place.space == Space::param ||
             (instruction.space == Space::param && !decoding.function.definition.is_kernel)) {
    instruction.space = Space::local;
  }
  return place;
}

Word address_of(Thread& thread, I one) {
  const Word address = thread[one.in[0]] + one.offset;
  if (one.space == Space::shared) return shared_window + address % window_size;
  return one.space == Space::local ? local_window + address % window_size : address;
}

detail::Bits packed(Thread& thread, I one, std::size_t first) {
  if (one.mode == 1) return {thread[one.in[first]] & one.mask};
  __uint128_t whole = 0;
  for (unsigned n = 0; n < one.mode; ++n)
    whole |= __uint128_t{thread[one.in[first + n]] & one.mask} << n * 8 * one.size / one.mode;
  return {static_cast<Word>(whole), static_cast<Word>(whole >> 64U)};
}

void unpack(Thread& thread, I one, detail::Bits found) {
  if (one.mode == 1) return thread.set(one.out[0], one.extend(found.low));
  const __uint128_t whole = __uint128_t{found.high} << 64U | found.low;
  for (unsigned n = 0; n < one.mode; ++n)
    thread.set(one.out[n], one.extend(static_cast<Word>(whole >> n * 8 * one.size / one.mode)));
}

bool access(Thread& thread, I one) {
  Request request{address_of(thread, one)};
  if (one.action == Action::compare_swap) {
    request.expected = packed(thread, one, 1);
    request.operand = packed(thread, one, 1 + one.mode);
  } else if (one.action != Action::read) {
    request.operand = packed(thread, one, 1);
  }
  if (!thread.access(one, request)) return false;
  unpack(thread, one, request.found);
  return true;
}

// A volatile access is a relaxed one of system scope.
void take_strength(Decoding& decoding, Action weak, Action strong) {
  Instruction& instruction = decoding.instruction;
  const bool is_volatile = decoding.take("volatile");
  const auto order = take_order(decoding);
  decoding.take_any({"weak", "mmio"});
  instruction.action = is_volatile || order ? strong : weak;
  instruction.order = order.value_or(Order::relaxed);
  instruction.scope = order ? take_scope(decoding) : Scope::system;
  instruction.run = access;
}

void load(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  take_strength(decoding, Action::read, Action::load);
  const auto place = take_access(decoding, 1);
  Decoding::require(decoding.outputs(0, instruction.type) == instruction.mode);
  if (place.space != Space::param || place.base != zero || place.size < instruction.size) return;
  instruction.run = [](Thread& thread, I one) {
    // The arguments are followed by room for this.
    unpack(
        thread, one,
        detail::from_bytes<detail::Bits>(thread.arguments().data() + (one.offset - param_window)));
    return true;
  };
}

void store(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  take_strength(decoding, Action::write, Action::store);
  take_access(decoding, 0);
  Decoding::require(decoding.inputs(1, instruction.type, 1) == instruction.mode);
}

void update(Decoding& decoding) {
  using enum Action;
  constexpr std::array actions{exchange, compare_swap, add, bit_and,   bit_or,
                               bit_xor,  min,          max, increment, decrement};
  Instruction& instruction = decoding.instruction;
  const std::size_t address = decoding.name == "red" ? 0 : 1;
  instruction.action = actions.at(
      decoding.take_one({"exch", "cas", "add", "and", "or", "xor", "min", "max", "inc", "dec"}));
  instruction.order = take_order(decoding).value_or(Order::relaxed);
  instruction.scope = take_scope(decoding);
  instruction.run = access;
  decoding.take("noftz");
  take_access(decoding, address);
  const Type type = instruction.type;
  Decoding::require(instruction.size == type.size * type.count &&
                    (!type.is_float() || instruction.action == add));
  if (address == 1) decoding.outputs(0, type);
  decoding.inputs(address + 1, type, 1);
  if (instruction.action == compare_swap) decoding.inputs(address + 2, type, 1 + instruction.mode);
}

void fence(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  instruction.action = Action::fence;
  instruction.order =
      decoding.name == "membar" ? Order::seq_cst : take_order(decoding).value_or(Order::acq_rel);
  instruction.scope = take_scope(decoding);
  instruction.run = [](Thread& thread, I one) { return thread.fence(one); };
}

void do_nothing(Decoding& decoding) {
  decoding.pass_over({""});
  decoding.instruction.run = [](Thread&, I) { return true; };
}

}  // namespace

// A kernel begins only when the one before it has ended, so `griddepcontrol` has nothing to wait
// for.
Opcodes memory_opcodes() {
  return {{"ld", load},
          {"ldu", load},
          {"st", store},
          {"atom", update},
          {"red", update},
          {"fence", fence},
          {"membar", fence},
          {"prefetch", do_nothing},
          {"prefetchu", do_nothing},
          {"createpolicy", do_nothing},
          {"griddepcontrol", do_nothing},
          {"nanosleep", do_nothing},
          {"pmevent", do_nothing}};
}

}  // namespace heddle::ptx
