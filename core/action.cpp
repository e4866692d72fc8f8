#include "core/action.hpp"

#include <algorithm>

#include "core/names.hpp"

namespace heddle {

namespace {

template <class Float>
Word sum_of(Word a, Word b) {
  return detail::to_bits(detail::from_bytes<Float>(&a) + detail::from_bytes<Float>(&b)).low;
}

}  // namespace

Word modified(const detail::Access& access, Word before) {
  const Word operand = access.operand.low;
  const auto operand_is_less = [&] {
    return access.is_signed
               ? sign_extended(operand, access.size) < sign_extended(before, access.size)
               : operand < before;
  };
  switch (access.action) {
    case Action::compare_swap: return before == access.expected ? operand : before;
    case Action::add:
      if (access.is_float)
        return (access.size == sizeof(float) ? sum_of<float> : sum_of<double>)(before, operand);
      return (before + operand) & (~Word{0} >> (64 - 8 * access.size));
    case Action::bit_and: return before & operand;
    case Action::bit_or: return before | operand;
    case Action::bit_xor: return before ^ operand;
    case Action::min: return operand_is_less() ? operand : before;
    case Action::max: return operand_is_less() ? before : operand;
    case Action::increment: return before >= operand ? 0 : before + 1;
    case Action::decrement: return before == 0 || before > operand ? operand : before - 1;
    default: return operand;
  }
}

detail::Bits left_by(const detail::Access& access, detail::Bits found) {
  if (!touches_memory(access.action) || only_reads(access.action) || is_lost_swap(access, found))
    return found;
  return access.size > sizeof(Word) ? access.operand : detail::Bits{modified(access, found.low)};
}

detail::Access access_of(const Step& step) {
  return {.action = step.action,
          .route = step.route,
          .is_signed = step.is_signed,
          .is_float = step.is_float,
          .size = std::max(step.size, 1U),
          .address = step.address,
          .operand = {step.operand, step.operand_high},
          .expected = step.expected,
          .expected_high = step.expected_high};
}

std::string_view verb(Action action, Route route) {
  if (route == Route::remote) {
    switch (action) {
      case Action::read: return "get";
      case Action::write: return "put";
      case Action::load: return "fetch";
      case Action::store: return "replace";
      default: break;
    }
  }
  return name_of(action);
}

}  // namespace heddle
