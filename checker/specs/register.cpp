#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "checker/linearizability/state_space.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

struct Register {
  Value value;
  HEDDLE_FIELDS(value);

  explicit Register(const Settings& settings) : value{settings.value("init")} {}

  bool step(Call& call) {
    const RegisterOp op{call.op()};
    if (op == RegisterOp::read) return call.sees(value);
    if (op == RegisterOp::write) {
      value = call.arg();
      return true;
    }
    if (value != call.arg()[0]) return call.sees(false);
    value = call.arg()[1];
    return call.returns(true);
  }
};

// The values that a result tells from others, and those that a free cas can turn into one of them.
absl::flat_hash_set<Value, ValueHash> telling_values(std::span<const Attempt> attempts) {
  std::vector<Value> found;
  absl::flat_hash_map<Value, std::vector<Value>, ValueHash> sources;
  for (const auto& [operation, op, any_result] : attempts) {
    if (RegisterOp{op} == RegisterOp::read && !any_result) found.push_back(operation.result);
    if (RegisterOp{op} != RegisterOp::cas) continue;
    (any_result ? sources[operation.arg[1]] : found).push_back(operation.arg[0]);
  }
  absl::flat_hash_set<Value, ValueHash> telling;
  for (std::size_t n = 0; n < found.size(); ++n) {
    if (!telling.insert(found[n]).second) continue;
    if (const auto more = sources.find(found[n]); more != sources.end()) {
      found.insert(found.end(), more->second.begin(), more->second.end());
    }
  }
  return telling;
}

// All other values are as good as one, which makes the pending writes of them interchangeable.
std::unique_ptr<detail::SpecState> narrow_register(std::span<Attempt> attempts, ValuePool& pool,
                                                   bool /*skips_past*/) {
  if (std::ranges::none_of(attempts, &Attempt::any_result)) return nullptr;
  const auto telling = telling_values(attempts);
  const auto blurred = [&](Value value) { return telling.contains(value) ? value : Value{}; };
  for (auto& [operation, op, any_result] : attempts) {
    Value& arg = operation.arg;
    if (!any_result || RegisterOp{op} == RegisterOp::read) continue;
    arg = RegisterOp{op} == RegisterOp::write
              ? blurred(arg)
              : pool.array(std::array{blurred(arg[0]), blurred(arg[1])});
  }
  return nullptr;
}

}  // namespace

KnownSpec register_spec() {
  return {.spec = spec<Register>("register",
                                 {{"read", Shape::none, Shape::any},
                                  {"write", Shape::any, Shape::none},
                                  {"cas", Shape::pair, Shape::boolean}},
                                 {{"init", "null", "What the register holds at first."}}),
          .direct = check_register,
          .narrow = narrow_register,
          .guided = order_register};
}

}  // namespace heddle
