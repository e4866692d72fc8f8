// The writes that each read of a recorded run may have met: all that left its value in its
// location, and began before it ended. Where accesses of several sizes share a word, values are not
// compared.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "checker/races/order_graph.hpp"
#include "core/action.hpp"
#include "core/trace.hpp"

namespace heddle::races {

// Visits the number of each 8-byte word that the step touches.
template <class Visit>
void for_each_word(const Step& step, Visit visit) {
  const std::uint64_t end = std::uint64_t{step.address.offset} + step.size;
  for (std::uint64_t word = step.address.offset / sizeof(Word); word * sizeof(Word) < end; ++word)
    visit(static_cast<std::uint32_t>(word));
}

// It keeps `layers` nodes for each write, which come after those of the earlier writes of its
// value. So a read needs only those of the last write that it may have met.
class Sources {
 public:
  // `writes` may also be among `reads`. A fence stands for a location that only fences have.
  void load(OrderGraph& graph, std::uint32_t layers, std::span<const Step* const> reads,
            std::span<const Step* const> writes);

  // Each visits the first of a write's nodes.
  template <class Visit>
  void for_each_target(const Step& write, Visit visit) const {
    for_each_key(write, left_in(write), [&](Key key) {
      visit(node_of(find({key, write.started})));
    });
  }
  template <class Visit>
  void for_each_source(const Step& read, Visit visit) const {
    if (read.ended == Time::never && only_reads(read.action)) return;
    for_each_key(read, read.result, [&](Key key) {
      const auto last = find({key, read.ended});
      if (last != writes_.end()) visit(node_of(last));
    });
  }

 private:
  struct Key {
    std::uint64_t offset;
    Word value;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  struct Write {
    Key key;
    Time started;

    friend auto operator<=>(const Write&, const Write&) = default;
  };
  using Writes = std::vector<Write>;

  static constexpr std::uint32_t mixed = 0;

  static Word left_in(const Step& write);
  void note_size(const Step& step);
  // The last write with that key that began no later, or the end.
  [[nodiscard]] Writes::const_iterator find(const Write& bound) const;
  [[nodiscard]] Node node_of(Writes::const_iterator write) const {
    return first_ + static_cast<Node>(write - writes_.begin()) * layers_;
  }

  template <class Visit>
  void for_each_key(const Step& step, Word value, Visit visit) const {
    if (step.action == Action::fence) return visit(Key{0, 0});
    for_each_word(step, [&](std::uint32_t word) {
      visit(sizes_.at(word) == mixed ? Key{word * sizeof(Word), 0}
                                     : Key{step.address.offset, value});
    });
  }

  absl::flat_hash_map<std::uint32_t, std::uint32_t> sizes_;  // Of all accesses to each word.
  Writes writes_;
  Node first_ = 0;
  std::uint32_t layers_ = 1;
};

}  // namespace heddle::races
