#include "checker/races/sources.hpp"

#include <bit>

namespace heddle::races {

void Sources::load(OrderGraph& graph, std::uint32_t layers, std::span<const Step* const> reads,
                   std::span<const Step* const> writes) {
  sizes_.clear();
  writes_.clear();
  for (const Step* step : reads) note_size(*step);
  for (const Step* step : writes) note_size(*step);
  for (const Step* step : writes)
    for_each_key(*step, left_in(*step), [&](Key key) { writes_.push_back({key, step->started}); });
  std::ranges::sort(writes_);

  layers_ = layers;
  first_ = graph.add_junctions(static_cast<std::uint32_t>(writes_.size()) * layers);
  for (auto write = writes_.cbegin(); write != writes_.cend(); ++write) {
    if (write == writes_.cbegin() || std::prev(write)->key != write->key) continue;
    for (Node node = node_of(write); node < node_of(write) + layers; ++node)
      graph.add_edge(node - layers, node);
  }
}

Word Sources::left_in(const Step& write) {
  return write.size > sizeof(Word) ? 0 : left_by(access_of(write), {write.result}).low;
}

// What an update left is not known unless it has ended.
void Sources::note_size(const Step& step) {
  const bool is_comparable =
      step.size <= sizeof(Word) && std::has_single_bit(step.size) &&
      step.address.offset % step.size == 0 &&
      (step.ended != Time::never || only_reads(step.action) || only_writes(step.action));
  for_each_word(step, [&](std::uint32_t word) {
    std::uint32_t& size = sizes_.try_emplace(word, step.size).first->second;
    if (!is_comparable || size != step.size) size = mixed;
  });
}

Sources::Writes::const_iterator Sources::find(const Write& bound) const {
  const auto next = std::ranges::upper_bound(writes_, bound);
  return next != writes_.begin() && std::prev(next)->key == bound.key ? std::prev(next)
                                                                      : writes_.end();
}

}  // namespace heddle::races
