// Knossos's multi-register. A transaction is a list of ["read", key, value] and ["write", key,
// value]. Its result is that list with the values read.
#include "checker/specs/multi_register.hpp"

#include <algorithm>

#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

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
      const auto cell = find(key);
      if (is_write(steps[i])) {
        writes = true;
        if (cell != cells.end()) cells.erase(cell);
        if (steps[i][2] != initial) put(key, steps[i][2]);
      } else if (const Value seen = call.result()[i][2]; is_telling(seen, initial)) {
        if (seen != (cell == cells.end() ? initial : cell->second)) return false;
      }
    }
    return writes || call.sees(call.result());
  }

  static std::uint64_t hash(const Cell& cell) { return cell.first.hash(); }

  std::vector<Cell>::iterator find(Value key) {
    auto cell = std::ranges::lower_bound(cells, key.hash(), {}, hash);
    for (; cell != cells.end() && hash(*cell) == key.hash(); ++cell) {
      if (cell->first == key) return cell;
    }
    return cells.end();
  }

  void put(Value key, Value value) {
    cells.emplace(std::ranges::upper_bound(cells, key.hash(), {}, hash), key, value);
  }
};

const char* multi_register_flaw(const Operation& operation, std::uint32_t /*op*/,
                                const Settings& /*settings*/) {
  const auto is_step = [](Value step) {
    return step.type() == Value::Type::array && step.items().size() == 3 &&
           (is_read(step) || is_write(step));
  };
  const auto answers = [&](Value asked, Value done) {
    return is_step(done) && asked[1] == done[1] &&
           (is_read(asked) ? is_read(done) : is_write(done) && asked[2] == done[2]);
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

const char* remark_on_null(const Trace& trace, const Settings& settings) {
  const auto reads_null = [](const Operation& txn) {
    return !txn.pending() && std::ranges::any_of(txn.result.items(), [](Value step) {
      return is_read(step) && step[2].is_null();
    });
  };
  if (std::ranges::none_of(trace.operations, reads_null)) return nullptr;
  return settings.value("init").is_null()
             ? "A read of null was taken to mean that the key was unset, since init is null."
             : "A read of null was taken to match any value, as in Knossos, and was not checked. "
               "If it means that the key was unset, give --set init=null.";
}

}  // namespace

KnownSpec multi_register_spec() {
  return {.spec = spec<MultiRegister>("multi-register", {{"txn", Shape::array, Shape::array}},
                                      {{"init", "0", "What each register holds at first."}}),
          .flaw = multi_register_flaw,
          .remark = remark_on_null,
          .guided = order_transactions};
}

}  // namespace heddle
