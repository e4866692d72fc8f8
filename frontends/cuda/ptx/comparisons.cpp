// Comparison and selection: sections 9.7.6 and 9.7.7 of the PTX ISA.
#include "frontends/cuda/ptx/decoder.hpp"
#include "frontends/cuda/ptx/reals.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

// A comparison is the set of those outcomes for which it is true.
enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };
enum Combination : std::uint8_t { alone, both, either, differing };

Outcome outcome_of(I one, Word a, Word b) {
  const auto of = [](auto x, auto y) {
    return x < y ? less : x == y ? equal : x > y ? greater : unordered;
  };
  if (one.source.is_float()) {
    const auto real = [&](Word bits) {
      return real_of(one.flushes ? flushed(bits, one.source) : bits, one.source);
    };
    return of(real(a), real(b));
  }
  return of((a & one.mask) ^ one.sign, (b & one.mask) ^ one.sign);
}

bool combined(Thread& thread, I one, bool result) {
  const bool third = (thread[one.in[2]] != 0) != one.is_input_negated;
  switch (one.target) {
    case both: return result && third;
    case either: return result || third;
    case differing: return result != third;
    default: return result;
  }
}

// Of a pair, `half` says which.
bool compared(Thread& thread, I one, unsigned half) {
  return (outcome_of(one, thread[one.in[0]] >> 16 * half, thread[one.in[1]] >> 16 * half) &
          one.mode) != 0;
}

void take_comparison(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  constexpr std::array<std::uint8_t, 4> of_naturals{less, less | equal, greater, greater | equal};
  const auto natural = decoding.take_any({"lo", "ls", "hi", "hs"});
  // Each is at the index of its set.
  instruction.mode =
      natural ? of_naturals.at(*natural)
              : static_cast<std::uint8_t>(
                    1 + decoding.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu",
                                           "equ", "leu", "gtu", "neu", "geu"}));
  instruction.flushes = decoding.take("ftz");
  decoding.take_own_type();
  instruction.in = {decoding.input(1, instruction.source),
                    decoding.input(2, instruction.source),
                    zero,
                    zero,
                    zero,
                    zero};
  if (const auto combination = decoding.take_any({"and", "or", "xor"})) {
    instruction.target = both + *combination;
    instruction.in[2] = decoding.predicate(3);
  }
  decoding.outputs(0);
}

void set_predicate(Decoding& decoding) {
  take_comparison(decoding);
  decoding.instruction.run = [](Thread& thread, I one) {
    const bool first = compared(thread, one, 0);
    const bool second =
        combined(thread, one, one.source.count == 2 ? compared(thread, one, 1) : !first);
    thread.set(one.out[0], combined(thread, one, first) ? 1 : 0);
    thread.set(one.out[1], second ? 1 : 0);
    return true;
  };
}

// `offset` is what stands for true.
void set(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  const Type type = decoding.take_type();
  take_comparison(decoding);
  instruction.offset = type.is_float()                 ? bits_of(1, type)
                       : instruction.source.count == 2 ? 0xFFFF
                                                       : type.mask();
  instruction.run = [](Thread& thread, I one) {
    Word result = 0;
    for (unsigned half = 0; half < one.source.count; ++half) {
      if (combined(thread, one, compared(thread, one, half))) result |= one.offset << 16 * half;
    }
    thread.set(one.out[0], result);
    return true;
  };
}

void select_by_predicate(Decoding& decoding) {
  decoding.take_own_type();
  decoding.take_operands(3);
  computes(decoding, [](I, Word a, Word b, Word condition) { return condition != 0 ? a : b; });
}

void select_by_sign(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  instruction.flushes = decoding.take("ftz");
  instruction.offset = decoding.take_own_type().mask();
  decoding.take_operands(3);
  instruction.in[2] = decoding.input(3, decoding.take_own_type());
  instruction.run = [](Thread& thread, I one) {
    const bool is_first = (outcome_of(one, thread[one.in[2]], 0) & (greater | equal)) != 0;
    thread.set(one.out[0], thread[one.in[is_first ? 0 : 1]] & one.offset);
    return true;
  };
}

}  // namespace

Opcodes comparison_opcodes() {
  return {{"setp", set_predicate},
          {"set", set},
          {"selp", select_by_predicate},
          {"slct", select_by_sign}};
}

}  // namespace heddle::ptx
