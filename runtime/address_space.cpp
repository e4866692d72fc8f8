#include "runtime/address_space.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle {

void AddressSpace::load(const Instance& instance) {
  instance_ = instance;
  static_size_ = instance.layout->size();
  blocks_.clear();
  known_.clear();
  used_.clear();
}

void AddressSpace::begin_execution() {
  for (const std::size_t index : used_) blocks_[index].state = State::unused;
  used_.clear();
  counts_.clear();
  freed_.clear();
}

std::optional<Address> AddressSpace::allocate(Actor actor, Rank rank, std::uint32_t size) {
  size = std::max(size, 1U);
  const Identity identity{actor, counts_[actor]++, size};
  if (!known_.contains(identity)) {
    const detail::Region region{
        .name = fmt::format("block{}", blocks_.size()), .stride = size, .first_rank = rank};
    if (instance_.layout->size() + region.share_size() > Layout::max_size) return std::nullopt;
    // Traces that were kept share the layout as it was.
    auto grown = std::make_shared<Layout>(*instance_.layout);
    known_[identity] = blocks_.size();
    blocks_.push_back({{grown->add(region, nullptr), rank}, size});
    instance_.layout = std::move(grown);
  }
  Block& block = blocks_[used_.emplace_back(known_[identity])];
  block.state = State::allocated;
  return block.address;
}

std::uint32_t AddressSpace::size_of(Address block) const {
  if (block.offset < static_size_ || blocks_.empty()) return 0;
  const Block& found = block_at(block.offset);
  return found.address == block && found.state != State::unused ? found.size : 0;
}

void AddressSpace::free(Address block, std::uint32_t by) {
  Block& freed = blocks_[index_at(block.offset)];
  freed.state = State::freed;
  freed.freed_by = by;
}

void AddressSpace::free_element(const detail::Access& element, std::uint32_t by) {
  freed_.push_back({{element.address.offset, element.size}, by});
}

void AddressSpace::reuse_element(const detail::Access& element) {
  std::erase_if(
      freed_, [&](const FreedElement& one) { return one.bytes.offset == element.address.offset; });
}

const AddressSpace::FreedElement* AddressSpace::freed_at(const detail::Access& access) const {
  const auto offset = access.address.offset;
  const auto found = std::ranges::find_if(freed_, [&](const FreedElement& one) {
    return offset < one.bytes.offset + one.bytes.size && one.bytes.offset < offset + access.size;
  });
  return found == freed_.end() ? nullptr : &*found;
}

std::string AddressSpace::why_dead(const Trace& trace, const detail::Access& access) const {
  const FreedElement* element = freed_at(access);
  const Block* block = element == nullptr ? &block_at(access.address.offset) : nullptr;
  if (block != nullptr && block->state == State::unused) return "which has not been allocated";
  const Step& step = trace.steps[block != nullptr ? block->freed_by : element->by];
  return fmt::format("which {} had freed at {}",
                     describe(trace, trace.operations[step.operation].actor), describe(step.site));
}

std::size_t AddressSpace::index_at(std::uint32_t offset) const {
  const auto start = [](const Block& block) { return block.address.offset; };
  return static_cast<std::size_t>(std::ranges::upper_bound(blocks_, offset, {}, start) -
                                  blocks_.begin() - 1);
}

}  // namespace heddle
