#include <algorithm>

#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// An actor may hold several shares. Only a holder may unlock, and only in the way that it locked.
struct RwLock {
  std::vector<Actor> holders;  // In order.
  bool exclusive = false;
  HEDDLE_FIELDS(holders, exclusive);

  bool step(Call& call) {
    using enum RwLockOp;
    const RwLockOp op{call.op()};
    const auto place = std::ranges::lower_bound(holders, call.actor());
    if (op == lock || op == lock_shared) {
      if (exclusive || (op == lock && !holders.empty())) return false;
      holders.insert(place, call.actor());
      exclusive = op == lock;
      return true;
    }
    if (place == holders.end() || *place != call.actor()) return false;
    holders.erase(place);
    return std::exchange(exclusive, false) == (op == unlock);
  }
};

}  // namespace

KnownSpec rwlock_spec() {
  return {
      .spec = spec<RwLock>("rwlock", {{"lock"}, {"unlock"}, {"lock_shared"}, {"unlock_shared"}}),
      .direct = check_rwlock,
      .guided = order_rwlock};
}

}  // namespace heddle
