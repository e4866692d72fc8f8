// Remembers the small histories that were linearizable. A model checker makes the same few again
// and again, by different steps.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <vector>

#include "core/trace.hpp"

namespace heddle {

// Histories are compared whole, so a collision of hashes cannot pass one. Its memory is bounded.
class VerdictCache {
 public:
  // Whether a history with the same operations, results and order in time was remembered.
  bool has_passed(const Trace& trace);
  // Remembers the history that `has_passed` was last asked about.
  void remember();

 private:
  using Key = std::vector<Word>;

  bool describe(const Trace& trace);
  bool describe(Value value);

  Key key_;  // Empty if the last history was not one to remember.
  std::shared_ptr<const Origin> origin_;
  absl::flat_hash_set<Key> passed_;
};

}  // namespace heddle
