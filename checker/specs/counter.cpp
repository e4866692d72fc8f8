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
    if (call.arg().integer() == 0) return call.sees(total);
    const auto before = total;
    total = static_cast<std::int64_t>(static_cast<Word>(total) +
                                      static_cast<Word>(call.arg().integer()));
    return call.returns(before);
  }
};

}  // namespace

KnownSpec counter_spec() {
  return {spec<Counter>(
              "counter",
              {{"add", Shape::integer, Shape::integer}, {"read", Shape::none, Shape::integer}},
              {{"init", "0", "What the counter holds at first."}}),
          check_counter};
}

}  // namespace heddle
