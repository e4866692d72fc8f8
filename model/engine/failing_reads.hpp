// Remembers the values with which a try of one access has failed. A search by graph then need not
// run an execution to see that try fail with a stale one.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <optional>

#include "base/hash.hpp"

namespace heddle::model {

class FailingReads {
 public:
  void clear() { known_.clear(); }

  // The state in which the try began, if the access that is being made is its first.
  std::optional<std::uint64_t> state;

  void note(std::uint64_t from, std::uint64_t value) {
    if (known_.size() == most) known_.clear();
    known_.insert(Hash::of(from, value));
  }
  [[nodiscard]] bool fails_with(std::uint64_t value) const {
    return state && known_.contains(Hash::of(*state, value));
  }

 private:
  static constexpr std::size_t most = 50'000;

  absl::flat_hash_set<Hash, Hash::Low> known_;
};

}  // namespace heddle::model
