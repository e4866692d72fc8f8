// The control-flow graph of a function, and what follows from it: where diverged lanes meet again,
// and which registers are still of use.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "frontends/cuda/ptx/instruction.hpp"

namespace heddle::ptx {

// Instructions are known by their indices.
class FlowGraph {
 public:
  using Tables = std::vector<std::vector<std::uint32_t>>;

  // `code` must outlive it.
  FlowGraph(std::span<const Instruction> code, const Tables& tables, std::uint32_t registers);

  // The first through which every way from there to the function's end leads. A way that ends in a
  // trap does not count.
  [[nodiscard]] std::optional<std::uint32_t> post_dominator_of(std::uint32_t at) const;
  // Those that may be read before they are written, from this instruction on.
  [[nodiscard]] const std::vector<Operand>& live_at(std::uint32_t at) const;
  // All that an instruction asks, from this one on.
  [[nodiscard]] unsigned asked_from(std::uint32_t at) const;
  [[nodiscard]] bool leads(std::uint32_t from, std::uint32_t to) const;

 private:
  using Registers = std::vector<Word>;  // A bit for each.

  struct Block {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::vector<std::uint32_t> successors{};
    std::vector<std::uint32_t> predecessors{};
    std::optional<std::uint32_t> post_dominator{};
    Registers live{};  // At its beginning, as is the next.
    unsigned asked = 0;
  };

  void find_blocks(const Tables& tables);
  void find_post_dominators();
  void propagate();
  [[nodiscard]] Registers live_from(std::uint32_t at) const;

  std::span<const Instruction> code_;
  std::size_t words_;
  std::vector<Block> blocks_;  // The last is the function's end, and is empty.
  std::vector<std::uint32_t> block_of_;
  mutable std::map<std::uint32_t, std::vector<Operand>> live_;
};

}  // namespace heddle::ptx
