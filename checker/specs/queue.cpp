#include <absl/container/flat_hash_set.h>

#include "checker/linearizability/state_space.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/specs.hpp"
#include "checker/specs/spurious_failure.hpp"
#include "core/settings.hpp"

namespace heddle {
namespace {

constexpr const char* no_capacity = "none";

bool is_bounded(const Settings& settings) { return settings.text("capacity") != no_capacity; }

struct Queue {
  std::optional<std::uint64_t> capacity;
  std::vector<Value> items;
  HEDDLE_FIELDS(items);

  explicit Queue(const Settings& settings) : capacity{capacity_in(settings)} {}

  bool step(Call& call) {
    const ContainerOp op{call.op()};
    if (op == ContainerOp::put) {
      if (items.size() == capacity) return call.sees(false);
      items.push_back(call.arg());
      return !capacity || call.returns(true);
    }
    if (items.empty()) return call.sees(Value::null());
    const Value first = items.front();
    items.erase(items.begin());
    return call.returns(first);
  }
};

// The values that no dequeue returned are as good as one, which leaves a bounded queue few states.
// A search of the history as recorded keeps them, to say what a dequeue could have returned.
std::unique_ptr<detail::SpecState> narrow_queue(std::span<Attempt> attempts, ValuePool& /*pool*/,
                                                bool /*skips_past*/) {
  const auto is_optional = [](const Attempt& attempt) {
    return attempt.any_result && !attempt.operation.pending();
  };
  if (std::ranges::none_of(attempts, is_optional)) return nullptr;
  absl::flat_hash_set<Value, ValueHash> taken;
  for (const Attempt& attempt : attempts) taken.insert(attempt.operation.result);
  for (Attempt& attempt : attempts) {
    if (!taken.contains(attempt.operation.arg)) attempt.operation.arg = {};
  }
  return nullptr;
}

const char* queue_flaw(const Operation& operation, std::uint32_t op, const Settings& settings) {
  if (ContainerOp{op} != ContainerOp::put) return nullptr;
  if (operation.arg.is_null()) return "null cannot be enqueued, as it stands for an empty queue";
  if (operation.pending() || operation.result.is_true()) return nullptr;
  if (operation.result == Value::of(false)) {
    return is_bounded(settings) || may_fail_spuriously(settings)
               ? nullptr
               : "enqueue returned false; give --set capacity=N";
  }
  return is_bounded(settings) ? "with a capacity, the \"result\" of enqueue must be true or false"
                              : nullptr;
}

}  // namespace

std::optional<std::uint64_t> capacity_in(const Settings& settings) {
  if (!is_bounded(settings)) return std::nullopt;
  return setting_in_range(settings, "capacity", 0, 1ULL << 62U);
}

KnownSpec queue_spec() {
  return {.spec = spec<Queue>(
              "queue", {{"enqueue", Shape::any, Shape::none}, {"dequeue", Shape::none, Shape::any}},
              {{"capacity", no_capacity, "How many values fit. Enqueue then says if its own did."},
               spurious_failure_parameter()}),
          .direct = check_queue,
          .narrow = narrow_queue,
          .flaw = queue_flaw,
          .guided = order_queue,
          .has_failed = is_empty_or_full};
}

}  // namespace heddle
