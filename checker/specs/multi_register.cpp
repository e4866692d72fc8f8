// Knossos's multi-register. A transaction is a list of ["read", key, value] and ["write", key,
// value]. Its result is that list with the values read, where null matches anything.
#include <algorithm>

#include "base/text.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

bool is(Value step, std::string_view action) {
  return equal_ignoring_case(step[0].text(), action) ||
         equal_ignoring_case(step[0].text(), action.substr(0, 1));
}

struct MultiRegister {
  using Cell = std::pair<Value, Value>;

  Value initial;
  std::vector<Cell> cells;  // In order of hash, so that equal states look the same.
  HEDDLE_FIELDS(cells);

  explicit MultiRegister(const Settings& settings) : initial{settings.value("init")} {}

  bool step(Call& call) {
    const auto steps = call.arg().items();
    bool writes = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const Value key = steps[i][1];
      const auto cell = std::ranges::find(cells, key, &Cell::first);
      if (is(steps[i], "write")) {
        writes = true;
        if (cell != cells.end()) cells.erase(cell);
        if (steps[i][2] != initial) put(key, steps[i][2]);
      } else if (const Value seen = call.result()[i][2]; !seen.is_absent() && !seen.is_null()) {
        if (seen != (cell == cells.end() ? initial : cell->second)) return false;
      }
    }
    return writes || call.sees(call.result());
  }

  void put(Value key, Value value) {
    const auto hash = [](const Cell& cell) { return cell.first.hash(); };
    cells.emplace(std::ranges::upper_bound(cells, key.hash(), {}, hash), key, value);
  }
};

const char* multi_register_flaw(const Operation& operation, std::uint32_t /*op*/,
                                const Settings& /*settings*/) {
  const auto is_step = [](Value step) {
    return step.type() == Value::Type::array && step.items().size() == 3 &&
           (is(step, "read") || is(step, "write"));
  };
  const auto answers = [&](Value asked, Value done) {
    return is_step(done) && asked[1] == done[1] &&
           (is(asked, "read") ? is(done, "read") : is(done, "write") && asked[2] == done[2]);
  };
  if (!std::ranges::all_of(operation.arg.items(), is_step)) {
    return R"(each step of a txn must be ["read", key, value] or ["write", key, value])";
  }
  if (operation.pending() ||
      std::ranges::equal(operation.arg.items(), operation.result.items(), answers)) {
    return nullptr;
  }
  return "the result of a txn must repeat its steps, with the values that were read";
}

}  // namespace

KnownSpec multi_register_spec() {
  return {.spec = spec<MultiRegister>("multi-register", {{"txn", Shape::array, Shape::array}},
                                      {{"init", "0", "What each register holds at first."}}),
          .flaw = multi_register_flaw};
}

}  // namespace heddle
