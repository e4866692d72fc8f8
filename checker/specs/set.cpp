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
    if (op == SetOp::read) {
      return is_listed_by(call.result()) ? call.sees(call.result())
                                         : call.sees(std::span<const Value>{items});
    }
    const auto found = find(call.arg());
    const bool present = found != items.end();
    const bool is_unrecorded = call.result().is_null();
    if (op == SetOp::contains) return call.sees(present);
    if (is_unrecorded && present) return true;
    if (op == (present ? SetOp::add : SetOp::remove)) return call.sees(false);
    if (present) {
      items.erase(found);
    } else {
      items.insert(std::ranges::upper_bound(items, call.arg().hash(), {}, &Value::hash),
                   call.arg());
    }
    return call.returns(true) || is_unrecorded;
  }

  [[nodiscard]] std::vector<Value>::const_iterator find(Value value) const {
    auto item = std::ranges::lower_bound(items, value.hash(), {}, &Value::hash);
    for (; item != items.end() && item->hash() == value.hash(); ++item) {
      if (*item == value) return item;
    }
    return items.end();
  }

  // In any order, and each value once.
  [[nodiscard]] bool is_listed_by(Value list) const {
    if (list.is_absent() || list.items().size() != items.size()) return false;
    std::vector<Value> sorted{list.items().begin(), list.items().end()};
    std::ranges::sort(sorted, {}, &Value::hash);
    return std::ranges::is_permutation(sorted, items);
  }
};

}  // namespace

KnownSpec set_spec() {
  return {.spec = spec<Set>("set", {{"add", Shape::any, Shape::boolean},
                                    {"remove", Shape::any, Shape::boolean},
                                    {"contains", Shape::any, Shape::boolean},
                                    {"read", Shape::none, Shape::array}}),
          .direct = check_set,
          .remark = remark_on_adds,
          .guided = order_set,
          .may_lack_result = static_cast<std::uint32_t>(SetOp::add)};
}

}  // namespace heddle
