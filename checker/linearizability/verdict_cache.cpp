#include "checker/linearizability/verdict_cache.hpp"

#include <algorithm>

namespace heddle {
namespace {

constexpr std::size_t most_operations = 12;
constexpr std::size_t most_words = 256;
constexpr std::size_t most_histories = 8192;

}  // namespace

bool VerdictCache::has_passed(const Trace& trace) {
  key_.clear();
  if (!trace.origin || trace.operations.size() > most_operations) return false;
  // The numbers of the operations' names belong to one run.
  if (origin_ != trace.origin) {
    origin_ = trace.origin;
    passed_.clear();
  }
  if (describe(trace)) return passed_.contains(key_);
  key_.clear();
  return false;
}

void VerdictCache::remember() {
  if (key_.empty()) return;
  if (passed_.size() == most_histories) passed_.clear();
  passed_.insert(key_);
}

bool VerdictCache::describe(const Trace& trace) {
  return std::ranges::all_of(trace.operations, [&](const Operation& operation) {
    Word order = operation.pending() ? 1 : 0;
    for (const Operation& other : trace.operations) {
      order = 2 * order + (other.precedes(operation) ? 1 : 0);
    }
    key_.push_back((Word{operation.name} << 32U) | order);
    key_.push_back((Word{number(operation.actor)} << 32U) | operation.seq);
    return describe(operation.key) && describe(operation.arg) && describe(operation.result);
  });
}

// The hash of a value that is not boxed is the value itself, and none is `opens`.
bool VerdictCache::describe(Value value) {
  constexpr Word opens = 8;
  if (ValuePool::is_inline(value)) {
    key_.push_back(value.hash());
    return true;
  }
  if (value.type() != Value::Type::array || key_.size() + value.items().size() > most_words) {
    return false;
  }
  key_.insert(key_.end(), {opens, value.items().size()});
  return std::ranges::all_of(value.items(), [&](Value item) { return describe(item); });
}

}  // namespace heddle
