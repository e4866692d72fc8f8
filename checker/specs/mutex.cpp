#include <optional>

#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// `acquire` and `release` are Knossos's, whose lock has no owner.
struct Mutex {
  enum Op : std::uint32_t { lock, try_lock, unlock, acquire, release };

  bool held = false;
  std::optional<Actor> holder;
  HEDDLE_FIELDS(held, holder);

  bool step(Call& call) {
    if (call.op() == unlock && holder != call.actor()) return false;
    if (call.op() == unlock || call.op() == release) {
      holder.reset();
      return std::exchange(held, false);
    }
    if (std::exchange(held, true)) return call.op() == try_lock && call.sees(false);
    if (call.op() != acquire) holder = call.actor();
    return call.op() != try_lock || call.returns(true);
  }
};

}  // namespace

KnownSpec mutex_spec() {
  return {spec<Mutex>(
      "mutex",
      {{"lock"}, {"try_lock", Shape::none, Shape::boolean}, {"unlock"}, {"acquire"}, {"release"}})};
}

}  // namespace heddle
