#include <algorithm>

#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// An actor may hold several shares. Only a holder may unlock, and only in the way that it locked.
struct RwLock {
  enum Op : std::uint32_t { lock, unlock, lock_shared, unlock_shared };

  std::vector<Actor> holders;  // In order.
  bool exclusive = false;
  HEDDLE_FIELDS(holders, exclusive);

  bool step(Call& call) {
    const auto place = std::ranges::lower_bound(holders, call.actor());
    if (call.op() == lock || call.op() == lock_shared) {
      if (exclusive || (call.op() == lock && !holders.empty())) return false;
      holders.insert(place, call.actor());
      exclusive = call.op() == lock;
      return true;
    }
    if (place == holders.end() || *place != call.actor()) return false;
    holders.erase(place);
    return std::exchange(exclusive, false) == (call.op() == unlock);
  }
};

}  // namespace

KnownSpec rwlock_spec() {
  return {spec<RwLock>("rwlock", {{"lock"}, {"unlock"}, {"lock_shared"}, {"unlock_shared"}})};
}

}  // namespace heddle
