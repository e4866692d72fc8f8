// A set of hashes that several threads fill at once.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <vector>

#include "base/hash.hpp"
#include "base/huge_pages.hpp"

namespace heddle {

class ConcurrentSet {
 public:
  // It adds what it takes to `bytes_in_use`, which other sets may share, for as long as it has it.
  explicit ConcurrentSet(std::atomic<std::size_t>& bytes_in_use) : bytes_in_use_{bytes_in_use} {}
  ConcurrentSet(const ConcurrentSet&) = delete;
  ConcurrentSet& operator=(const ConcurrentSet&) = delete;
  ~ConcurrentSet() {
    for (const Part& part : parts_) bytes_in_use_ -= part.hashes.capacity() * bytes_of_a_slot;
  }

  [[nodiscard]] bool contains(Hash hash) {
    Part& part = parts_[hash.high % parts_.size()];
    const std::lock_guard lock{part.mutex};
    return part.hashes.contains(hash);
  }

  // Returns whether it is new.
  bool insert(Hash hash) {
    Part& part = parts_[hash.high % parts_.size()];
    const std::lock_guard lock{part.mutex};
    const auto capacity = part.hashes.capacity();
    const bool is_new = part.hashes.insert(hash).second;
    if (const auto added = part.hashes.capacity() - capacity)
      bytes_in_use_ += added * bytes_of_a_slot;
    return is_new;
  }

 private:
  static constexpr std::size_t bytes_of_a_slot = sizeof(Hash) + 1;

  // Threads seldom meet in one, and each grows by itself, so that growing takes little extra
  // memory.
  struct alignas(64) Part {
    std::mutex mutex;
    absl::flat_hash_set<Hash, Hash::Low, std::equal_to<>, HugePages<Hash>> hashes;
  };

  std::atomic<std::size_t>& bytes_in_use_;
  std::vector<Part> parts_ = std::vector<Part>(64);
};

}  // namespace heddle
