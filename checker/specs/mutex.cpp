#include <optional>

#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"
#include "checker/specs/spurious_failure.hpp"

namespace heddle {
namespace {

// `acquire` and `release` are Knossos's, whose lock has no owner.
struct Mutex {
  bool held = false;
  std::optional<Actor> holder;
  HEDDLE_FIELDS(held, holder);

  bool step(Call& call) {
    const MutexOp op{call.op()};
    if (op == MutexOp::unlock && holder != call.actor()) return false;
    if (op == MutexOp::unlock || op == MutexOp::release) {
      holder.reset();
      return std::exchange(held, false);
    }
    if (std::exchange(held, true)) return op == MutexOp::try_lock && call.sees(false);
    if (op != MutexOp::acquire) holder = call.actor();
    return op != MutexOp::try_lock || call.returns(true);
  }
};

bool is_busy(const Operation& operation, std::uint32_t op) {
  return MutexOp{op} == MutexOp::try_lock && !operation.result.is_true();
}

}  // namespace

KnownSpec mutex_spec() {
  return {.spec = spec<Mutex>("mutex",
                              {{"lock"},
                               {"try_lock", Shape::none, Shape::boolean},
                               {"unlock"},
                               {"acquire"},
                               {"release"}},
                              {spurious_failure_parameter()}),
          .direct = check_mutex,
          .guided = order_mutex,
          .has_failed = is_busy};
}

}  // namespace heddle
