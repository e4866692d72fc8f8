// Which operations of a trace happen before which, with no regard to their timestamps across
// actors.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/trace.hpp"

namespace heddle {

// Operations are indices into the trace's. A chain is a run of one actor's operations, each of
// which returned before the next was called.
class PartialOrder {
 public:
  explicit PartialOrder(const Trace& trace);

  // These operations by chain, each in its order.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> chains_among(
      std::span<const std::uint32_t> operations) const;
  // Whether any operation precedes one of another chain.
  [[nodiscard]] bool joins_chains() const { return !known_.empty(); }
  // They are of two chains.
  [[nodiscard]] bool precedes(std::uint32_t first, std::uint32_t second) const {
    const Link& one = links_[first];
    return one.phase < links_[second].phase ||
           one.index < known_[std::size_t{second} * chains_ + one.chain];
  }

 private:
  struct Link {
    std::uint32_t chain = 0;
    std::uint32_t index = 0;  // In its chain.
    std::uint8_t phase = 0;   // 0 before, 1 during and 2 after.
  };

  void link(const Trace& trace, std::span<const std::uint32_t> in_order);
  void close(const Trace& trace, std::span<const std::uint32_t> in_order);

  std::vector<Link> links_;
  std::uint32_t chains_ = 0;
  // For each operation and chain, how many of that chain's operations happen before it.
  std::vector<std::uint32_t> known_;
};

}  // namespace heddle
