#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "checker/linearizability/state_space.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// The entry of one key.
struct Map {
  enum Op : std::uint32_t { insert, assign, find, erase };

  bool present = false;
  Value value;
  HEDDLE_FIELDS(present, value);

  bool step(Call& call) {
    if (call.op() == find) return call.sees(present ? value : Value::null());
    if (call.op() == (present ? insert : erase)) return call.sees(false);
    present = call.op() != erase;
    value = present ? call.arg() : Value{};
    return call.op() == assign || call.returns(true);
  }
};

// The values that no find returned are as good as one, as in a register.
std::unique_ptr<detail::SpecState> narrow_map(std::span<Attempt> attempts, ValuePool& /*pool*/,
                                              bool /*skips_past*/) {
  if (std::ranges::none_of(attempts, &Attempt::any_result)) return nullptr;
  absl::flat_hash_set<Value, ValueHash> found;
  for (const auto& [operation, op, any_result] : attempts) {
    if (op == Map::find && !any_result) found.insert(operation.result);
  }
  for (auto& [operation, op, any_result] : attempts) {
    if (any_result && !found.contains(operation.arg)) operation.arg = {};
  }
  return nullptr;
}

const char* map_flaw(const Operation& operation, std::uint32_t /*op*/,
                     const Settings& /*settings*/) {
  return operation.key.is_absent() ? "each operation of a map needs a \"key\"" : nullptr;
}

}  // namespace

KnownSpec map_spec() {
  return {.spec = spec<Map>("map", {{"insert", Shape::any, Shape::boolean},
                                    {"assign", Shape::any, Shape::none},
                                    {"find", Shape::none, Shape::any},
                                    {"erase", Shape::none, Shape::boolean}}),
          .narrow = narrow_map,
          .flaw = map_flaw};
}

}  // namespace heddle
