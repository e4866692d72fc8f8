// Finds values among many.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "checker/linearizability/history.hpp"

namespace heddle {

// Values are often drawn from a counter. A plain table then keeps neighbours in time near in
// memory, where hashing would miss the cache for each.
class ValueIndex {
 public:
  using Index = History::Index;

  explicit ValueIndex(std::span<const Value> values) {
    constexpr std::uint64_t sparsest = 8;
    auto most = std::numeric_limits<std::int64_t>::min();
    for (const Value value : values) {
      if (value.type() != Value::Type::integer) continue;
      least_ = std::min(least_, value.integer());
      most = std::max(most, value.integer());
    }
    if (most >= least_ && offset(most) < sparsest * values.size()) {
      table_.assign(offset(most) + 1, none);
    } else {
      others_.reserve(values.size());
    }
    for (Index n = 0; n < values.size(); ++n) {
      Index& first = is_in_table(values[n]) ? table_[offset(values[n].integer())]
                                            : others_.try_emplace(values[n], n).first->second;
      first = std::min(first, n);
      has_repeats_ = has_repeats_ || first != n;
    }
  }

  [[nodiscard]] bool has_repeats() const { return has_repeats_; }

  // Where it first stood among the values, or none.
  [[nodiscard]] Index first(Value value) const {
    if (is_in_table(value)) return table_[offset(value.integer())];
    const auto found = others_.find(value);
    return found == others_.end() ? none : found->second;
  }

 private:
  [[nodiscard]] std::uint64_t offset(std::int64_t integer) const {
    return static_cast<std::uint64_t>(integer) - static_cast<std::uint64_t>(least_);
  }
  [[nodiscard]] bool is_in_table(Value value) const {
    return value.type() == Value::Type::integer && offset(value.integer()) < table_.size();
  }

  std::int64_t least_ = std::numeric_limits<std::int64_t>::max();
  std::vector<Index> table_;
  absl::flat_hash_map<Value, Index, ValueHash> others_;
  bool has_repeats_ = false;
};

}  // namespace heddle
