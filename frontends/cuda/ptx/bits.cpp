// Logic, shifts and fields of bits: sections 9.7.1 and 9.7.8 of the PTX ISA.
#include <algorithm>
#include <bit>

#include "frontends/cuda/ptx/decoder.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

constexpr Word low_32 = 0xFFFF'FFFF;

Word ones(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }
Word shifted_left(Word value, Word count) { return count >= 64 ? 0 : value << count; }
Word bit(Word value, Word n) { return value >> n & 1U; }

template <std::size_t inputs, class Compute>
void bitwise(Decoding& decoding, Compute compute) {
  const Type type = decoding.take_own_type();
  decoding.take_operands(inputs);
  computes(decoding, compute);
  if (type.sort == Type::Sort::predicate) decoding.instruction.offset = 1;
}

// The count has 32 bits, whatever the type is.
template <bool is_left>
void shift(Decoding& decoding) {
  decoding.take_own_type();
  decoding.take_operands(2);
  decoding.instruction.run = [](Thread& thread, I one) {
    const Word value = one.extend(thread[one.in[0]]);
    const Word count = thread[one.in[1]] & low_32;
    const Word fill = one.sign != 0 && bit(value, 63) != 0 ? ~Word{0} : 0;
    const Word right = count >= 64 ? fill : ((value ^ fill) >> count) ^ fill;
    thread.set(one.out[0], (is_left ? shifted_left(value, count) : right) & one.mask);
    return true;
  };
}

// A count of more than 32 is either clamped or wrapped.
Word bounded(I one, Word count) {
  return one.saturates ? std::min<Word>(count & low_32, 32) : count & 31U;
}
void take_bound(Decoding& decoding) {
  decoding.instruction.saturates = decoding.take_one({"wrap", "clamp"}) == 1;
}

void funnel_shift(Decoding& decoding) {
  decoding.instruction.mode = static_cast<std::uint8_t>(decoding.take_one({"l", "r"}));
  take_bound(decoding);
  bitwise<3>(decoding, [](I one, Word low, Word high, Word count) {
    const Word both = high << 32U | low;
    return one.mode == 0 ? both << bounded(one, count) >> 32U : both >> bounded(one, count);
  });
}

Word extracted(I one, Word value, Word first, Word length) {
  first &= 0xFFU;
  length &= 0xFFU;
  const Word width = one.type.bits();
  const Word kept = first >= width ? 0 : std::min(length, width - first);
  const bool is_negative =
      one.sign != 0 && length != 0 && bit(value, std::min(first + length, width) - 1) != 0;
  return (kept == 0 ? 0 : value >> first & ones(kept)) | (is_negative ? ~ones(kept) : 0);
}

Word inserted(I /*one*/, Word part, Word whole, Word first, Word length) {
  const Word field = shifted_left(ones(length & 0xFFU), first & 0xFFU);
  return (whole & ~field) | (shifted_left(part, first & 0xFFU) & field);
}

void find_highest(Decoding& decoding) {
  decoding.instruction.mode = decoding.take("shiftamt") ? 1 : 0;
  bitwise<1>(decoding, [](I one, Word value) {
    if (one.sign != 0 && bit(value, 63) != 0) value = ~value;
    if (value == 0) return low_32;
    const Word position = std::bit_width(value) - 1;
    return one.mode == 0 ? position : one.type.bits() - 1 - position;
  });
}

Word nth_set(I /*one*/, Word mask, Word base, Word offset) {
  const auto nth = static_cast<std::int32_t>(offset);
  if (nth == 0) return base < 32 && bit(mask, base) != 0 ? base : low_32;
  auto left = std::abs(std::int64_t{nth});
  for (Word at = base; at<32; nth> 0 ? ++at : --at) {
    if (bit(mask, at) != 0 && --left == 0) return at;
  }
  return low_32;
}

Word reversed(I one, Word value) {
  Word result = 0;
  for (unsigned n = 0; n < one.type.bits(); ++n) result = result << 1U | bit(value, n);
  return result;
}

Word permuted(I /*one*/, Word low, Word high, Word selectors) {
  Word result = 0;
  for (unsigned n = 0; n < 4; ++n, selectors >>= 4U) {
    const Word byte = (high << 32U | low) >> 8 * (selectors & 7U) & 0xFFU;
    result |= (bit(selectors, 3) != 0 ? bit(byte, 7) * 0xFF : byte) << 8 * n;
  }
  return result;
}

Word looked_up(I /*one*/, Word a, Word b, Word c, Word table) {
  Word result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    const auto term = [&](Word input, Word place) { return bit(row, place) != 0 ? input : ~input; };
    if (bit(table, row) != 0) result |= term(a, 2) & term(b, 1) & term(c, 0);
  }
  return result;
}

void make_mask(Decoding& decoding) {
  take_bound(decoding);
  bitwise<2>(decoding, [](I one, Word first, Word length) {
    return ones(bounded(one, length)) << bounded(one, first);
  });
}

void extend_field(Decoding& decoding) {
  take_bound(decoding);
  bitwise<2>(decoding, [](I one, Word value, Word length) {
    return extracted(one, value, 0, bounded(one, length));
  });
}

// For a function that has a name.
template <auto compute>
constexpr auto calling = [](I one, auto... inputs) -> decltype(compute(one, inputs...)) {
  return compute(one, inputs...);
};

}  // namespace

Opcodes bit_opcodes() {
  using D = Decoding&;
  return {
      {"and", [](D d) { bitwise<2>(d, [](I, Word a, Word b) { return a & b; }); }},
      {"or", [](D d) { bitwise<2>(d, [](I, Word a, Word b) { return a | b; }); }},
      {"xor", [](D d) { bitwise<2>(d, [](I, Word a, Word b) { return a ^ b; }); }},
      {"not", [](D d) { bitwise<1>(d, [](I, Word a) { return ~a; }); }},
      {"cnot", [](D d) { bitwise<1>(d, [](I, Word a) -> Word { return a == 0 ? 1 : 0; }); }},
      {"popc",
       [](D d) { bitwise<1>(d, [](I, Word a) { return static_cast<Word>(std::popcount(a)); }); }},
      {"clz",
       [](D d) {
         bitwise<1>(d, [](I one, Word a) -> Word { return one.type.bits() - std::bit_width(a); });
       }},
      {"shl", shift<true>},
      {"shr", shift<false>},
      {"shf", funnel_shift},
      {"bfind", find_highest},
      {"bmsk", make_mask},
      {"szext", extend_field},
      {"bfe", [](D d) { bitwise<3>(d, calling<extracted>); }},
      {"bfi", [](D d) { bitwise<4>(d, calling<inserted>); }},
      {"fns", [](D d) { bitwise<3>(d, calling<nth_set>); }},
      {"brev", [](D d) { bitwise<1>(d, calling<reversed>); }},
      {"prmt", [](D d) { bitwise<3>(d, calling<permuted>); }},
      {"lop3", [](D d) { bitwise<4>(d, calling<looked_up>); }}};
}

}  // namespace heddle::ptx
