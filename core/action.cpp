#include "core/action.hpp"

#include "core/names.hpp"

namespace heddle {

Word modified(const detail::Access& access, Word before) {
  const Word operand = access.operand.low;
  const auto operand_is_less = [&] {
    return access.is_signed
               ? sign_extended(operand, access.size) < sign_extended(before, access.size)
               : operand < before;
  };
  switch (access.action) {
    case Action::compare_swap: return before == access.expected ? operand : before;
    case Action::add: return (before + operand) & (~Word{0} >> (64 - 8 * access.size));
    case Action::bit_and: return before & operand;
    case Action::bit_or: return before | operand;
    case Action::bit_xor: return before ^ operand;
    case Action::min: return operand_is_less() ? operand : before;
    case Action::max: return operand_is_less() ? before : operand;
    default: return operand;
  }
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
