#include <optional>

#include "checker/linearizability/state_space.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

// Sums wrap round at 64 bits, as the hardware's do.
std::int64_t wrapping_sum(std::int64_t total, Value amount) {
  return static_cast<std::int64_t>(static_cast<Word>(total) + static_cast<Word>(amount.integer()));
}

struct Counter {
  std::int64_t total;
  HEDDLE_FIELDS(total);

  explicit Counter(const Settings& settings) : total{settings.integer("init")} {}

  // A read adds nothing.
  bool step(Call& call) {
    const bool is_unrecorded = call.result().is_null();
    if (call.arg().integer() == 0) return call.sees(total) || is_unrecorded;
    const auto before = total;
    total = wrapping_sum(total, call.arg());
    return call.returns(before) || is_unrecorded;
  }
};

// After a past that may have left any total. The first result tells which, so even a read may
// change this state.
struct UnknownCounter {
  std::optional<std::int64_t> total;
  HEDDLE_FIELDS(total);

  bool step(Call& call) {
    if (call.result().type() == Value::Type::integer) {
      if (total && total != call.result().integer()) return false;
      total = call.result().integer();
    }
    if (total) total = wrapping_sum(*total, call.arg());
    return true;
  }
};

std::unique_ptr<detail::SpecState> narrow_counter(std::span<Attempt> /*attempts*/,
                                                  ValuePool& /*pool*/, bool skips_past) {
  if (!skips_past) return nullptr;
  return std::make_unique<detail::SpecStateOf<UnknownCounter>>(UnknownCounter{});
}

}  // namespace

KnownSpec counter_spec() {
  return {.spec = spec<Counter>(
              "counter",
              {{"add", Shape::integer, Shape::integer}, {"read", Shape::none, Shape::integer}},
              {{"init", "0", "What the counter holds at first."}}),
          .direct = check_counter,
          .narrow = narrow_counter,
          .remark = remark_on_adds,
          .guided = order_counter,
          .may_lack_result = static_cast<std::uint32_t>(CounterOp::add)};
}

}  // namespace heddle
