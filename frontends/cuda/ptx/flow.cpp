#include "frontends/cuda/ptx/flow.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace heddle::ptx {
namespace {

constexpr unsigned bits_of_a_word = 64;

std::vector<std::uint32_t> targets_of(const Instruction& one, const FlowGraph::Tables& tables) {
  if (one.control == Control::branch) return {one.target};
  return one.control == Control::indexed_branch ? tables[one.target] : std::vector<std::uint32_t>{};
}

}  // namespace

FlowGraph::FlowGraph(std::span<const Instruction> code, const Tables& tables,
                     std::uint32_t registers)
    : code_{code}, words_{registers / bits_of_a_word + 1} {
  find_blocks(tables);
  find_post_dominators();
  propagate();
}

void FlowGraph::find_blocks(const Tables& tables) {
  const auto size = static_cast<std::uint32_t>(code_.size());
  std::vector<bool> begins(size + 1);
  begins.front() = begins.back() = true;
  for (std::uint32_t at = 0; at < size; ++at) {
    if (code_[at].control != Control::next) begins[at + 1] = true;
    for (const auto target : targets_of(code_[at], tables)) begins[target] = true;
  }
  for (std::uint32_t at = 0; at <= size; ++at) {
    if (begins[at]) blocks_.push_back({.begin = at, .live = Registers(words_)});
    blocks_.back().end = std::min(at + 1, size);
    block_of_.push_back(static_cast<std::uint32_t>(blocks_.size() - 1));
  }
  for (std::uint32_t n = 0; n + 1 < blocks_.size(); ++n) {
    const Instruction& last = code_[blocks_[n].end - 1];
    auto next = targets_of(last, tables);
    if (last.control == Control::leave) next.push_back(size);
    if (last.guard != sink || last.control == Control::next || last.control == Control::call)
      next.push_back(blocks_[n].end);
    for (const auto at : next) {
      blocks_[n].successors.push_back(block_of_[at]);
      blocks_[block_of_[at]].predecessors.push_back(n);
    }
  }
}

// Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm" (2001), on the reversed graph.
void FlowGraph::find_post_dominators() {
  const auto end = static_cast<std::uint32_t>(blocks_.size() - 1);
  std::vector<std::uint32_t> order;  // Each block comes before its post-dominators.
  std::vector<std::size_t> rank(blocks_.size());
  std::vector<bool> is_seen(blocks_.size());
  for (std::vector<std::pair<std::uint32_t, std::size_t>> path{{end, 0}}; !path.empty();) {
    const auto [block, done] = path.back();
    if (path.back().second++ == blocks_[block].predecessors.size()) {
      rank[block] = order.size();
      order.push_back(block);
      path.pop_back();
    } else if (const auto before = blocks_[block].predecessors[done]; !is_seen[before]) {
      is_seen[before] = true;
      path.emplace_back(before, 0);
    }
  }
  const auto common = [&](std::uint32_t a, std::uint32_t b) {
    while (a != b) {
      auto& earlier = rank[a] < rank[b] ? a : b;
      earlier = blocks_[earlier].post_dominator.value_or(end);
    }
    return a;
  };
  blocks_[end].post_dominator = end;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto block = order.rbegin() + 1; block != order.rend(); ++block) {
      std::optional<std::uint32_t> found;
      for (const auto next : blocks_[*block].successors) {
        if (blocks_[next].post_dominator) found = common(found.value_or(next), next);
      }
      has_changed = std::exchange(blocks_[*block].post_dominator, found) != found || has_changed;
    }
  }
}

void FlowGraph::propagate() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (auto block = blocks_.rbegin() + 1; block != blocks_.rend(); ++block) {
      Registers live = live_from(block->begin);
      const unsigned asked = asked_from(block->begin);
      has_changed = has_changed || live != block->live || asked != block->asked;
      block->live = std::move(live);
      block->asked = asked;
    }
  }
}

FlowGraph::Registers FlowGraph::live_from(std::uint32_t at) const {
  const Block& block = blocks_[block_of_[at]];
  Registers live(words_);
  for (const auto next : block.successors) {
    for (std::size_t n = 0; n < words_; ++n) live[n] |= blocks_[next].live[n];
  }
  const auto mark = [&](Operand operand, bool is_live) {
    if (operand == sink || operand >= constant_bit) return;
    Word& word = live[operand / bits_of_a_word];
    const Word bit = Word{1} << operand % bits_of_a_word;
    word = is_live ? word | bit : word & ~bit;
  };
  for (auto n = block.end; n-- > at;) {
    const Instruction& one = code_[n];
    for (const Operand result : one.out) mark(one.guard == sink ? result : sink, false);
    for (const Operand input : one.in) mark(input, true);
    mark(one.guard, true);
  }
  return live;
}

const std::vector<Operand>& FlowGraph::live_at(std::uint32_t at) const {
  const auto [entry, is_new] = live_.try_emplace(at);
  if (!is_new) return entry->second;
  const Registers live = live_from(at);
  for (Operand n = 0; n < words_; ++n) {
    for (Word rest = live[n]; rest != 0; rest &= rest - 1)
      entry->second.push_back(n * bits_of_a_word + static_cast<Operand>(std::countr_zero(rest)));
  }
  return entry->second;
}

unsigned FlowGraph::asked_from(std::uint32_t at) const {
  const Block& block = blocks_[block_of_[at]];
  unsigned asked = 0;
  for (const auto next : block.successors) asked |= blocks_[next].asked;
  for (; at < block.end; ++at) asked |= code_[at].asks;
  return asked;
}

std::optional<std::uint32_t> FlowGraph::post_dominator_of(std::uint32_t at) const {
  const auto block = blocks_[block_of_[at]].post_dominator;
  if (!block || *block + 1 == blocks_.size()) return std::nullopt;
  return blocks_[*block].begin;
}

bool FlowGraph::leads(std::uint32_t from, std::uint32_t to) const {
  if (block_of_[from] == block_of_[to] && from < to) return true;
  std::vector<bool> is_reached(blocks_.size());
  for (std::vector pending{block_of_[from]}; !pending.empty();) {
    const auto block = pending.back();
    pending.pop_back();
    for (const auto next : blocks_[block].successors) {
      if (!is_reached[next]) pending.push_back(next);
      is_reached[next] = true;
    }
  }
  return is_reached[block_of_[to]];
}

}  // namespace heddle::ptx
