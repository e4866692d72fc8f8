// Integer arithmetic: sections 9.7.1 and 9.7.2 of the PTX ISA.
#include <algorithm>
#include <limits>

#include "frontends/cuda/ptx/decoder.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;
using Wide = __int128;

std::int64_t as_signed(Word value) { return static_cast<std::int64_t>(value); }
Wide widened(I one, Word value) { return one.sign != 0 ? Wide{as_signed(value)} : Wide{value}; }
bool is_less(I one, Word a, Word b) { return widened(one, a) < widened(one, b); }

Word high_half(I one, Word a, Word b) {
  const auto product =
      static_cast<__uint128_t>(widened(one, a)) * static_cast<__uint128_t>(widened(one, b));
  return static_cast<Word>(product >> one.source.bits());
}

Word saturated(Word value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<Word>(
      std::clamp<std::int64_t>(as_signed(value), Limits::min(), Limits::max()));
}

template <std::size_t inputs, class Compute>
void integer(Decoding& decoding, Compute compute) {
  Decoding::require(!decoding.take_own_type().is_float());
  decoding.take_operands(inputs);
  computes(decoding, compute);
}

// The sum of what `First` gives and the third input, or their difference, through the carry.
template <bool subtracts, class First>
void with_carry(Decoding& decoding, bool reads_carry, First /*first*/) {
  Instruction& instruction = decoding.instruction;
  if (reads_carry) instruction.in[3] = carry;
  if (decoding.take("cc")) instruction.out[1] = carry;
  instruction.run = [](Thread& thread, I one) {
    const Wide first =
        First{}(one, one.extend(thread[one.in[0]]), one.extend(thread[one.in[1]])) & one.mask;
    const Wide rest = Wide{thread[one.in[2]] & one.mask} + thread[one.in[3]];
    const Wide result = subtracts ? first - rest : first + rest;
    thread.set(one.out[0], static_cast<Word>(result) & one.mask);
    thread.set(one.out[1], result < 0 || result > one.mask ? 1 : 0);
    return true;
  };
}

template <bool subtracts>
void add(Decoding& decoding) {
  const bool reads_carry = decoding.name.ends_with('c');
  if (decoding.take("sat"))
    return integer<2>(decoding,
                      [](I, Word a, Word b) { return saturated(subtracts ? a - b : a + b); });
  integer<2>(decoding, [](I, Word a, Word b) { return subtracts ? a - b : a + b; });
  if (!reads_carry && decoding.is_complete()) return;
  decoding.instruction.in[2] = decoding.instruction.in[1];
  with_carry<subtracts>(decoding, reads_carry, [](I, Word a, Word) { return a; });
}

// A `mul` is a `mad` that adds zero.
void multiply(Decoding& decoding) {
  enum Part { low, high, wide };
  Instruction& instruction = decoding.instruction;
  const auto part = decoding.take_one({"lo", "hi", "wide"});
  decoding.take_own_type();
  decoding.take_operands(decoding.name == "mul" ? 2 : 3);
  if (part == wide) {
    instruction.type.size *= 2;
    instruction.offset = instruction.type.mask();
    instruction.run = [](Thread& thread, I one) {
      const Word product = one.extend(thread[one.in[0]]) * one.extend(thread[one.in[1]]);
      thread.set(one.out[0], (product + thread[one.in[2]]) & one.offset);
      return true;
    };
  } else if (part == high && decoding.take("sat")) {
    computes(decoding,
             [](I one, Word a, Word b, Word c) { return saturated(high_half(one, a, b) + c); });
  } else if (const bool reads_carry = decoding.name == "madc";
             reads_carry || !decoding.is_complete()) {
    part == low ? with_carry<false>(decoding, reads_carry, [](I, Word a, Word b) { return a * b; })
                : with_carry<false>(decoding, reads_carry,
                                    [](I one, Word a, Word b) { return high_half(one, a, b); });
  } else if (part == low) {
    computes(decoding, [](I, Word a, Word b, Word c) { return a * b + c; });
  } else {
    computes(decoding, [](I one, Word a, Word b, Word c) { return high_half(one, a, b) + c; });
  }
}

// A field of `width` bits that begins at bit `first`, as a number.
Word field(Word value, unsigned first, unsigned width, bool is_signed) {
  const Word sign = is_signed ? Word{1} << (width - 1) : 0;
  return (((value >> first) & ((Word{1} << width) - 1)) ^ sign) - sign;
}

void multiply_24(Decoding& decoding) {
  decoding.instruction.mode = decoding.take_one({"lo", "hi"}) == 0 ? 0 : 16;
  decoding.take_own_type();
  decoding.take_operands(decoding.name == "mul24" ? 2 : 3);
  computes(decoding, [](I one, Word a, Word b, Word c) {
    return (field(a, 0, 24, one.sign != 0) * field(b, 0, 24, one.sign != 0) >> one.mode) + c;
  });
}

// `mode` is the first byte of the second input, and `target` the width of the first's parts.
void dot_product(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  const bool has_pairs = decoding.name == "dp2a";
  instruction.target = has_pairs ? 16 : 8;
  instruction.mode = has_pairs && decoding.take_one({"lo", "hi"}) == 1 ? 2 : 0;
  decoding.take_own_type();
  instruction.source = decoding.take_type();
  decoding.take_operands(3);
  computes(decoding, [](I one, Word a, Word b, Word sum) {
    for (unsigned n = 0; n * one.target < 32; ++n) {
      sum += field(a, n * one.target, one.target, one.type.is_signed()) *
             field(b, 8 * (one.mode + n), 8, one.source.is_signed());
    }
    return sum;
  });
}

template <bool is_max>
void extreme(Decoding& decoding) {
  decoding.instruction.saturates = decoding.take("relu");
  integer<2>(decoding, [](I one, Word a, Word b) {
    const Word chosen = is_less(one, a, b) == is_max ? b : a;
    return one.saturates && as_signed(chosen) < 0 ? 0 : chosen;
  });
}

// The ISA leaves division by zero to the machine. Here it gives all ones.
template <bool is_remainder>
void divide(Decoding& decoding) {
  integer<2>(decoding, [](I one, Word a, Word b) {
    if (b == 0) return ~Word{0};
    if (one.sign == 0) return is_remainder ? a % b : a / b;
    if (b == ~Word{0}) return is_remainder ? 0 : 0 - a;
    return static_cast<Word>(is_remainder ? as_signed(a) % as_signed(b)
                                          : as_signed(a) / as_signed(b));
  });
}

}  // namespace

Opcodes integer_opcodes() {
  return {
      {"add", add<false>},
      {"addc", add<false>},
      {"sub", add<true>},
      {"subc", add<true>},
      {"mul", multiply},
      {"mad", multiply},
      {"madc", multiply},
      {"mul24", multiply_24},
      {"mad24", multiply_24},
      {"dp2a", dot_product},
      {"dp4a", dot_product},
      {"div", divide<false>},
      {"rem", divide<true>},
      {"min", extreme<false>},
      {"max", extreme<true>},
      {"neg", [](Decoding& d) { integer<1>(d, [](I, Word a) { return 0 - a; }); }},
      {"abs",
       [](Decoding& d) { integer<1>(d, [](I, Word a) { return as_signed(a) < 0 ? 0 - a : a; }); }},
      {"sad", [](Decoding& d) {
         integer<3>(d, [](I one, Word a, Word b, Word c) {
           return c + (is_less(one, a, b) ? b - a : a - b);
         });
       }}};
}

}  // namespace heddle::ptx
