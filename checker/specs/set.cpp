#include <algorithm>

#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

struct Set {
  std::vector<Value> items;  // In order of hash, so that equal sets look the same.
  HEDDLE_FIELDS(items);

  bool step(Call& call) {
    const SetOp op{call.op()};
    const auto found = std::ranges::find(items, call.arg());
    const bool present = found != items.end();
    if (op == SetOp::contains) return call.sees(present);
    if (op == (present ? SetOp::add : SetOp::remove)) return call.sees(false);
    if (present) {
      items.erase(found);
    } else {
      items.insert(std::ranges::upper_bound(items, call.arg().hash(), {}, &Value::hash),
                   call.arg());
    }
    return call.returns(true);
  }
};

}  // namespace

KnownSpec set_spec() {
  return {spec<Set>("set", {{"add", Shape::any, Shape::boolean},
                            {"remove", Shape::any, Shape::boolean},
                            {"contains", Shape::any, Shape::boolean}}),
          check_set};
}

}  // namespace heddle
