#include "frontends/cuda/ptx/reals.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace heddle::ptx {
namespace {

struct Format {
  explicit Format(Type type)
      : fraction{type.size == 8                        ? 52
                 : type.size == 4                      ? 23
                 : type.sort == Type::Sort::brain_real ? 7
                                                       : 10},
        sign{Word{1} << (type.bits() - 1)},
        infinity{(sign - 1) >> fraction << fraction},
        least_exponent{1 - static_cast<int>(infinity >> fraction >> 1U)} {}

  int fraction;  // Its bits.
  Word sign;
  Word infinity;
  int least_exponent;  // Of a normal number.
};

}  // namespace

double real_of(Word bits, Type type) {
  if (type.size == sizeof(double)) return std::bit_cast<double>(bits);
  if (type.size == sizeof(float)) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const Format format{type};
  const Word magnitude = bits & (format.sign - 1);
  const int above_least = std::max(static_cast<int>(magnitude >> format.fraction) - 1, 0);
  const Word digits = magnitude - (static_cast<Word>(above_least) << format.fraction);
  const double value = magnitude > format.infinity ? NAN
                       : magnitude == format.infinity
                           ? INFINITY
                           : std::ldexp(static_cast<double>(digits),
                                        format.least_exponent + above_least - format.fraction);
  return (bits & format.sign) != 0 ? -value : value;
}

long double integral(long double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::to_zero: return std::trunc(value);
    case Rounding::down: return std::floor(value);
    case Rounding::up: return std::ceil(value);
    case Rounding::nearest: break;
  }
  return std::rint(value);
}

// The bits of the magnitudes rise with them, so a carry out of the fraction needs no care.
Word bits_of(long double value, Type type, Rounding rounding) {
  const Format format{type};
  if (std::isnan(value)) return format.sign - 1;
  if (rounding == Rounding::nearest && type.size == sizeof(float))
    return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (rounding == Rounding::nearest && type.size == sizeof(double))
    return std::bit_cast<Word>(static_cast<double>(value));
  const Word sign = std::signbit(value) ? format.sign : 0;
  if (std::isinf(value) || value == 0) return sign | (value == 0 ? 0 : format.infinity);
  const int exponent = std::max(std::ilogb(value), format.least_exponent);
  const auto digits = std::fabs(integral(std::ldexp(value, format.fraction - exponent), rounding));
  const Word magnitude = (static_cast<Word>(exponent - format.least_exponent) << format.fraction) +
                         static_cast<Word>(digits);
  const bool may_overflow =
      rounding == Rounding::nearest || rounding == (sign != 0 ? Rounding::down : Rounding::up);
  return sign | std::min(magnitude, format.infinity - (may_overflow ? 0 : 1));
}

Word flushed(Word bits, Type type) {
  const Format format{type};
  return (bits & format.infinity) == 0 ? bits & format.sign : bits;
}

}  // namespace heddle::ptx
