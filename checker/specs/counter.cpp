#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {
namespace {

struct Counter {
  std::int64_t total;
  HEDDLE_FIELDS(total);

  explicit Counter(const Settings& settings) : total{settings.integer("init")} {}

  // A read adds nothing. Sums wrap round at 64 bits, as the hardware's do.
  bool step(Call& call) {
    const bool is_unrecorded = call.result().is_null();
    if (call.arg().integer() == 0) return call.sees(total) || is_unrecorded;
    const auto before = total;
    total = static_cast<std::int64_t>(static_cast<Word>(total) +
                                      static_cast<Word>(call.arg().integer()));
    return call.returns(before) || is_unrecorded;
  }
};

}  // namespace

KnownSpec counter_spec() {
  return {.spec = spec<Counter>(
              "counter",
              {{"add", Shape::integer, Shape::integer}, {"read", Shape::none, Shape::integer}},
              {{"init", "0", "What the counter holds at first."}}),
          .direct = check_counter,
          .remark = remark_on_adds,
          .guided = order_counter,
          .may_lack_result = static_cast<std::uint32_t>(CounterOp::add)};
}

}  // namespace heddle
