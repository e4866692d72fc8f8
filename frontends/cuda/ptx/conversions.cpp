// Moves and conversions: section 9.7.9 of the PTX ISA, as far as no memory is accessed.
#include <algorithm>
#include <cmath>

#include "frontends/cuda/ptx/decoder.hpp"
#include "frontends/cuda/ptx/reals.hpp"

namespace heddle::ptx {
namespace {

using I = const Instruction&;

std::optional<Special> special_named(std::string_view name) {
  using enum Special;
  static const std::map<std::string_view, Special> specials{
      {"%tid", thread},
      {"%ntid", block_size},
      {"%ctaid", block},
      {"%nctaid", grid_size},
      {"%laneid", lane},
      {"%warpid", warp},
      {"%lanemask_eq", lanes_equal},
      {"%lanemask_lt", lanes_below},
      {"%lanemask_le", lanes_up_to},
      {"%lanemask_gt", lanes_above},
      {"%lanemask_ge", lanes_from},
      {"%smid", processor},
      {"%nsmid", processors},
      {"%gridid", launch},
      {"%clock", clock},
      {"%clock64", clock},
      {"%globaltimer", clock},
      {"%globaltimer_lo", clock},
      {"%dynamic_smem_size", dynamic_shared_size},
      {"%envreg1", workspace_high},
      {"%envreg2", workspace_low}};
  const auto found = specials.find(name.substr(0, name.find('.')));
  if (found == specials.end()) return std::nullopt;
  if (found->second >= lane) return found->second;
  Decoding::require(name.back() >= 'x' && name.back() <= 'z');
  return static_cast<Special>(static_cast<int>(found->second) + name.back() - 'x');
}

unsigned identity_in(Special special) {
  if (special < Special::block_size || (special >= Special::lane && special < Special::processor))
    return of_lane;
  const bool is_of_block = special >= Special::block && special < Special::grid_size;
  return is_of_block || special == Special::processor ? of_block : 0;
}

constexpr Word window_of(Space space) {
  return space == Space::shared ? shared_window : space == Space::local ? local_window : 0;
}

// The sum of an input and the offset. A kernel's parameter has only a generic address.
void move_address(Decoding& decoding, Word added) {
  Instruction& instruction = decoding.instruction;
  const auto place = decoding.place(decoding.term(1));
  const bool is_of_a_kernel = place.space == Space::param && place.base == zero;
  decoding.outputs(0);
  instruction.in[0] = place.base;
  instruction.offset = place.offset + added + (is_of_a_kernel ? param_window : 0);
  instruction.run = [](Thread& thread, I one) {
    thread.set(one.out[0], (thread[one.in[0]] + one.offset) & one.mask);
    return true;
  };
}

// `mode` is how many parts come in, and `target` how many go out.
void regroup(Decoding& decoding, Type type) {
  Instruction& instruction = decoding.instruction;
  instruction.mode = static_cast<std::uint8_t>(decoding.inputs(1, type, 0));
  instruction.target = static_cast<std::uint32_t>(decoding.outputs(0, type));
  Decoding::require(instruction.mode > 0 && instruction.target > 0);
  instruction.run = [](Thread& thread, I one) {
    const auto part = [](__uint128_t value, unsigned width) {
      return static_cast<Word>(value) & ~Word{0} >> (64 - width);
    };
    const unsigned width_in = one.type.bits() * one.type.count / one.mode;
    const unsigned width_out = one.type.bits() * one.type.count / one.target;
    __uint128_t whole = 0;
    for (unsigned n = 0; n < one.mode; ++n)
      whole |= __uint128_t{part(thread[one.in[n]], width_in)} << n * width_in;
    for (unsigned n = 0; n < one.target; ++n)
      thread.set(one.out[n], part(whole >> n * width_out, width_out));
    return true;
  };
}

void move(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  const Type type = decoding.take_own_type();
  const Term& from = decoding.term(1);
  if (from.form == Term::Form::list || decoding.term(0).form == Term::Form::list ||
      type.size > sizeof(Word))
    return regroup(decoding, type);
  if (const auto special = special_named(from.name)) {
    decoding.outputs(0);
    instruction.target = static_cast<std::uint32_t>(*special);
    instruction.asks = static_cast<std::uint8_t>(identity_in(*special));
    instruction.run = [](Thread& thread, I one) {
      return thread.read(one, static_cast<Special>(one.target));
    };
  } else if (from.form == Term::Form::name && from.name != "WARP_SZ") {
    move_address(decoding, 0);
  } else {
    decoding.take_operands(1);
    computes(decoding, [](I, Word value) { return value; });
  }
}

void convert_address(Decoding& decoding) {
  const bool is_from_generic = decoding.take("to");
  const Word window = window_of(decoding.take_space());
  Decoding::require(decoding.take_own_type().size == sizeof(Word));
  move_address(decoding, is_from_generic ? 0 - window : window);
}

void test_space(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  instruction.space = decoding.take_space();
  instruction.type = instruction.source = {Type::Sort::natural, sizeof(Word)};
  instruction.mask = instruction.type.mask();
  decoding.take_operands(1);
  computes(decoding, [](I one, Word address) -> Word {
    const Word window = address / window_size * window_size;
    const Space space = window == shared_window  ? Space::shared
                        : window == local_window ? Space::local
                                                 : Space::global;
    return space == one.space || (one.space == Space::param && window == param_window) ? 1 : 0;
  });
}

// The result fills its register, which may be wider than its type.
Word as_integer(I one, long double value) {
  const Word least = 0 - one.type.sign();
  const Word most = one.type.is_signed() ? one.type.sign() - 1 : one.type.mask();
  if (std::isnan(value)) {
    const bool has_64_bits = one.source.size == sizeof(Word) || one.type.size == sizeof(Word);
    return has_64_bits ? Word{1} << (one.type.bits() - 1) : 0;
  }
  if (value >= static_cast<long double>(most)) return most;
  if (value <= static_cast<long double>(static_cast<std::int64_t>(least))) return least;
  return value < 0 ? static_cast<Word>(static_cast<std::int64_t>(value)) : static_cast<Word>(value);
}

enum Way : std::uint8_t { to_integral = 1, not_below_zero = 2 };

Word converted(I one, Word bits) {
  const auto single = [&](Word real, Type type) {
    return one.flushes && type.size == sizeof(float) ? flushed(real, type) : real;
  };
  long double value = one.source.is_float() ? real_of(single(bits, one.source), one.source)
                      : one.sign != 0 ? static_cast<long double>(static_cast<std::int64_t>(bits))
                                      : static_cast<long double>(bits);
  if ((one.mode & to_integral) != 0) value = integral(value, one.rounding);
  if (!one.type.is_float()) return as_integer(one, value);
  if (one.saturates) value = value > 1 ? 1 : value > 0 ? value : 0;
  if ((one.mode & not_below_zero) != 0 && value <= 0) value = 0;
  return single(bits_of(value, one.type, one.rounding), one.type);
}

void convert(Decoding& decoding) {
  Instruction& instruction = decoding.instruction;
  const auto rounding =
      decoding.take_any({"rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi"}).value_or(0);
  instruction.rounding = static_cast<Rounding>(rounding % 4);
  instruction.mode =
      (rounding >= 4 ? to_integral : 0) | (decoding.take("relu") ? not_below_zero : 0);
  instruction.flushes = decoding.take("ftz");
  instruction.saturates = decoding.take("sat");
  const Type type = decoding.take_type();
  const Type source = decoding.take_own_type();
  Decoding::require(source.count == 1);
  instruction.type = type;
  decoding.take_operands(type.count);
  if (type.count == 2) {
    computes(decoding, [](I one, Word high, Word low) {
      return converted(one, high) << 16U | converted(one, low);
    });
  } else if (type.is_float() || source.is_float() || instruction.saturates) {
    computes(decoding, [](I one, Word bits) { return converted(one, bits); });
  } else {
    computes(decoding, [](I one, Word value) {
      return ((value & one.type.mask()) ^ one.type.sign()) - one.type.sign();
    });
  }
  instruction.offset = ~Word{0};
}

}  // namespace

Opcodes conversion_opcodes() {
  return {{"mov", move}, {"cvt", convert}, {"cvta", convert_address}, {"isspacep", test_space}};
}

}  // namespace heddle::ptx
