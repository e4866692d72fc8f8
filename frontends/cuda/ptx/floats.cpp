// Floating-point arithmetic: sections 9.7.3 and 9.7.4 of the PTX ISA. What the ISA only
// approximates is computed as closely as the host can.
#include <bit>
#include <cfenv>
#include <cmath>

#include "frontends/cuda/ptx/decoder.hpp"
#include "frontends/cuda/ptx/reals.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

template <class Real, class Operation>
Real rounded_as(Rounding rounding, Real a, Real b, Real c) {
  if (rounding == Rounding::nearest) return Operation{}(a, b, c);
  constexpr std::array modes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  // Being volatile keeps the operation between the two calls.
  const volatile Real first = a;
  std::fesetround(modes.at(static_cast<std::size_t>(rounding)));
  const volatile Real result = Operation{}(Real{first}, b, c);
  std::fesetround(FE_TONEAREST);
  return result;
}

template <class Real>
Real finished(I one, Real value) {
  if (one.saturates) return value > 1 ? 1 : value > 0 ? value : 0;
  return one.mode != 0 && value <= 0 ? 0 : value;  // That is `.relu`.
}

// The short types are computed in double and rounded again, which gives the same.
template <class Operation>
Word element(I one, Word a, Word b, Word c) {
  const Type type = one.type;
  if (one.flushes)
    std::tie(a, b, c) = std::tuple{flushed(a, type), flushed(b, type), flushed(c, type)};
  Word result = 0;
  if (type.size == sizeof(float)) {
    const auto real = [](Word bits) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    };
    const float value =
        finished(one, rounded_as<float, Operation>(one.rounding, real(a), real(b), real(c)));
    result = std::isnan(value) ? 0x7FFF'FFFF : std::bit_cast<std::uint32_t>(value);
  } else {
    const double value =
        finished(one, rounded_as<double, Operation>(one.rounding, real_of(a, type),
                                                    real_of(b, type), real_of(c, type)));
    result = type.size == sizeof(double) ? std::bit_cast<Word>(value) : bits_of(value, type);
  }
  return one.flushes ? flushed(result, type) : result;
}

template <std::size_t inputs, class Operation>
void floating(Decoding& decoding, Operation /*operation*/) {
  Instruction& instruction = decoding.instruction;
  instruction.rounding =
      static_cast<Rounding>(decoding.take_any({"rn", "rz", "rm", "rp"}).value_or(0));
  instruction.flushes = decoding.take("ftz");
  instruction.saturates = decoding.take("sat");
  instruction.mode = decoding.take("relu") ? 1 : 0;
  decoding.take_any({"approx", "full"});
  decoding.take_own_type();
  decoding.take_operands(inputs);
  computes(decoding, [](I one, Word a, Word b, Word c) {
    if (one.type.count == 1) return element<Operation>(one, a, b, c);
    constexpr Word half = 0xFFFF;
    return element<Operation>(one, a & half, b & half, c & half) |
           element<Operation>(one, a >> 16U, b >> 16U, c >> 16U) << 16U;
  });
}

// A number is preferred to a NaN, and -0 is less than 0.
template <bool is_max>
void float_extreme(Decoding& decoding) {
  static constexpr auto choose = [](auto a, auto b, auto) {
    const bool is_less = a < b || (a == b && std::signbit(a));
    return std::isnan(b) || (!std::isnan(a) && is_less != is_max) ? a : b;
  };
  if (!decoding.take("NaN")) return floating<2>(decoding, choose);
  floating<2>(decoding, [](auto a, auto b, auto c) {
    return std::isunordered(a, b) ? a + b : choose(a, b, c);
  });
}

void multiply_and_add(Decoding& decoding) {
  floating<3>(decoding, [](auto a, auto b, auto c) { return std::fma(a, b, c); });
}

void copy_sign(Decoding& decoding) {
  decoding.take_own_type();
  decoding.take_operands(2);
  computes(decoding, [](I one, Word from, Word to) {
    const Word magnitude = one.mask >> 1U;
    return (from & ~magnitude) | (to & magnitude);
  });
}

// Zero counts as normal.
void test_property(Decoding& decoding) {
  decoding.instruction.mode = static_cast<std::uint8_t>(
      decoding.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"}));
  decoding.take_own_type();
  decoding.take_operands(1);
  computes(decoding, [](I one, Word bits) -> Word {
    const double value = real_of(bits, one.type);
    const bool is_subnormal = flushed(bits, one.type) != bits;
    const std::array answers{std::isfinite(value),
                             std::isinf(value),
                             !std::isnan(value),
                             std::isnan(value),
                             std::isfinite(value) && !is_subnormal,
                             is_subnormal};
    return answers.at(one.mode) ? 1 : 0;
  });
}

}  // namespace

Opcodes float_opcodes() {
  using D = Decoding&;
  return {
      {"add", [](D d) { floating<2>(d, [](auto a, auto b, auto) { return a + b; }); }},
      {"sub", [](D d) { floating<2>(d, [](auto a, auto b, auto) { return a - b; }); }},
      {"mul", [](D d) { floating<2>(d, [](auto a, auto b, auto) { return a * b; }); }},
      {"div", [](D d) { floating<2>(d, [](auto a, auto b, auto) { return a / b; }); }},
      {"neg", [](D d) { floating<1>(d, [](auto a, auto, auto) { return -a; }); }},
      {"abs", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::fabs(a); }); }},
      {"rcp", [](D d) { floating<1>(d, [](auto a, auto, auto) { return 1 / a; }); }},
      {"sqrt", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::sqrt(a); }); }},
      {"rsqrt", [](D d) { floating<1>(d, [](auto a, auto, auto) { return 1 / std::sqrt(a); }); }},
      {"sin", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::sin(a); }); }},
      {"cos", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::cos(a); }); }},
      {"tanh", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::tanh(a); }); }},
      {"lg2", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::log2(a); }); }},
      {"ex2", [](D d) { floating<1>(d, [](auto a, auto, auto) { return std::exp2(a); }); }},
      {"fma", multiply_and_add},
      {"mad", multiply_and_add},
      {"min", float_extreme<false>},
      {"max", float_extreme<true>},
      {"copysign", copy_sign},
      {"testp", test_property}};
}

}  // namespace heddle::ptx
