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

#include "heddle/detail/access.hpp"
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

  // The same for an element of a pool, which was laid out beforehand and can be used again.
  void free_element(const detail::Access& element, std::uint32_t by);
  void reuse_element(const detail::Access& element);

  // Whether bytes within the layout may be accessed now.
  [[nodiscard]] bool is_live(const detail::Access& access) const {
    if (access.address.offset >= static_size_ && !blocks_.empty())
      return block_at(access.address.offset).state == State::allocated;
    return freed_.empty() || freed_at(access) == nullptr;
  }
  // The rest of a sentence about bytes that are not live: "which actor 1 had freed (a.cpp:3)".
  [[nodiscard]] std::string why_dead(const Trace& trace, const detail::Access& access) const;

  struct FreedElement {
    Layout::Extent bytes;
    std::uint32_t by;
  };
  // They are all that a program can change without allocating.
  [[nodiscard]] const std::vector<FreedElement>& freed_elements() const { return freed_; }
  void restore(const std::vector<FreedElement>& freed) { freed_ = freed; }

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

  [[nodiscard]] const FreedElement* freed_at(const detail::Access& access) const;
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
  std::vector<FreedElement> freed_;
};

}  // namespace heddle
