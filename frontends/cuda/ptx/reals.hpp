// The floating-point types of PTX, as bits. A long double holds each of their values, and each
// integer of 64 bits, exactly.
#pragma once

#include "frontends/cuda/ptx/instruction.hpp"

namespace heddle::ptx {

// Of one value of the type.
double real_of(Word bits, Type type);
Word bits_of(long double value, Type type, Rounding rounding = Rounding::nearest);

// A subnormal number becomes a zero of its sign.
Word flushed(Word bits, Type type);
long double integral(long double value, Rounding rounding);

}  // namespace heddle::ptx
