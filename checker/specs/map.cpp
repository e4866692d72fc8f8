#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// The entry of one key.
struct Map {
  enum Op : std::uint32_t { insert, assign, find, erase };

  Value value;
  HEDDLE_FIELDS(value);

  bool step(Call& call) {
    const bool present = !value.is_absent();
    if (call.op() == find) return call.sees(present ? value : Value::null());
    if (call.op() == (present ? insert : erase)) return call.sees(false);
    value = call.op() == erase ? Value{} : call.arg();
    return call.op() == assign || call.returns(true);
  }
};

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
          .flaw = map_flaw};
}

}  // namespace heddle
