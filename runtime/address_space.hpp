// The memory of one scenario: what its program laid out beforehand, and the blocks that actors
// allocate and free.
//
// A search compares executions by the addresses that they touch, so an address must not depend on
// the schedule. An actor's nth block of some size therefore keeps its place from one execution to
// the next, and no other block ever gets that place.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/program.hpp"

namespace heddle {

class AddressSpace {
 public:
  // `instance` must outlive it, or last until the next call.
  void load(const Instance& instance);
  // No block is allocated.
  void begin_execution();

  // Its layout grows with each block that no earlier execution had.
  [[nodiscard]] const Instance& instance() const { return instance_; }

  // Nothing if the memory would grow past its limit.
  std::optional<Address> allocate(Actor actor, Rank rank, std::uint32_t size);
  // The size of the block that starts there, even if it has been freed, or else 0.
  [[nodiscard]] std::uint32_t size_of(Address block) const;
  // It is a block that is allocated. `by` is an index into the trace's steps.
  void free(Address block, std::uint32_t by);

  // Whether an offset within the layout may be accessed now.
  [[nodiscard]] bool is_live(std::uint32_t offset) const {
    return offset < static_size_ || block_at(offset).state == State::allocated;
  }
  // The rest of a sentence about an offset that is not live: "which actor 1 had freed (a.cpp:3)".
  [[nodiscard]] std::string why_dead(const Trace& trace, std::uint32_t offset) const;

 private:
  enum class State : std::uint8_t { unused, allocated, freed };

  struct Block {
    Address address;
    std::uint32_t size = 0;
    State state{};
    std::uint32_t freed_by = 0;
  };

  // Who allocates it, how many it has allocated before, and its size.
  using Identity = std::tuple<Actor, std::uint32_t, std::uint32_t>;

  [[nodiscard]] std::size_t index_at(std::uint32_t offset) const;
  [[nodiscard]] const Block& block_at(std::uint32_t offset) const {
    return blocks_[index_at(offset)];
  }

  Instance instance_;
  std::uint32_t static_size_ = 0;
  std::vector<Block> blocks_;  // In order of their offsets.
  std::map<Identity, std::size_t> known_;
  std::vector<std::size_t> used_;  // In this execution.
  std::map<Actor, std::uint32_t> counts_;
};

}  // namespace heddle
