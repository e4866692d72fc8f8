#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"
#include "checker/specs/spurious_failure.hpp"

namespace heddle {
namespace {

struct Stack {
  std::vector<Value> items;
  HEDDLE_FIELDS(items);

  bool step(Call& call) {
    const ContainerOp op{call.op()};
    if (op == ContainerOp::put) {
      items.push_back(call.arg());
      return true;
    }
    if (items.empty()) return call.sees(Value::null());
    const Value top = items.back();
    items.pop_back();
    return call.returns(top);
  }
};

const char* stack_flaw(const Operation& operation, std::uint32_t op, const Settings& settings) {
  if (ContainerOp{op} != ContainerOp::put) return nullptr;
  if (operation.arg.is_null()) return "null cannot be pushed, as it stands for an empty stack";
  const bool was_refused = !operation.pending() && operation.result == Value::of(false);
  return was_refused && !may_fail_spuriously(settings)
             ? "push returned false, but this stack has no capacity"
             : nullptr;
}

}  // namespace

KnownSpec stack_spec() {
  return {.spec = spec<Stack>("stack",
                              {{"push", Shape::any, Shape::none}, {"pop", Shape::none, Shape::any}},
                              {spurious_failure_parameter()}),
          .direct = check_stack,
          .flaw = stack_flaw,
          .guided = order_stack,
          .has_failed = is_empty_or_full};
}

}  // namespace heddle
