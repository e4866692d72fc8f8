#include "checker/specs/specs.hpp"
#include "core/settings.hpp"

namespace heddle {
namespace {

constexpr const char* unbounded = "none";

bool is_bounded(const Settings& settings) { return settings.text("capacity") != unbounded; }

struct Queue {
  enum Op : std::uint32_t { enqueue, dequeue };

  std::optional<std::uint64_t> capacity;
  std::vector<Value> items;
  HEDDLE_FIELDS(items);

  explicit Queue(const Settings& settings) {
    if (is_bounded(settings)) capacity = setting_in_range(settings, "capacity", 0, 1ULL << 62U);
  }

  bool step(Call& call) {
    if (call.op() == enqueue) {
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

const char* flaw(const Operation& operation, std::uint32_t op, const Settings& settings) {
  if (op != Queue::enqueue) return nullptr;
  if (operation.arg.is_null()) return "null cannot be enqueued, as it stands for an empty queue";
  if (operation.pending() || operation.result.is_true()) return nullptr;
  if (operation.result == Value::of(false)) {
    return is_bounded(settings) ? nullptr : "enqueue returned false; give --set capacity=N";
  }
  return is_bounded(settings) ? "with a capacity, the \"result\" of enqueue must be true or false"
                              : nullptr;
}

}  // namespace

KnownSpec queue_spec() {
  return {.spec = spec<Queue>(
              "queue", {{"enqueue", Shape::any, Shape::none}, {"dequeue", Shape::none, Shape::any}},
              {{"capacity", unbounded, "How many values fit. Enqueue then says if its own did."}}),
          .flaw = flaw};
}

}  // namespace heddle
