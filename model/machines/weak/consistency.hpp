// An execution graph that stays consistent as it grows: it says where the next access may go.
//
// The axioms are RC11's, with C++20's release sequences, and PTX's where the rules say so. A read
// meets a write that has been made, so program order and reads-from have no cycle. Only an early
// read breaks that, and the whole graph is then checked once its write is there.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/machines/weak/seq_cst.hpp"

namespace heddle::model {

class Consistency {
 public:
  explicit Consistency(Rules rules) : causality{graph, rules} {}
  Consistency(const Consistency&) = delete;
  Consistency& operator=(const Consistency&) = delete;
  ~Consistency() = default;

  Graph graph;
  Causality causality;
  SeqCstOrder seq_cst{graph, causality};

  void clear();

  // The position of the last write that the access must not miss, as if it had not been placed.
  std::uint32_t floor(LabelId access, RunningOrder running);
  void place(LabelId access, std::uint32_t position, const Graph::Effect& effect);
  // Returns false if that was the last write to be promised, and the graph is not consistent.
  bool fulfil(LabelId early_read, LabelId write);

  [[nodiscard]] bool awaits_a_write() const { return awaited_ > 0; }
  [[nodiscard]] std::span<const LabelId> early_reads() const { return early_reads_; }
  // Whether some read met a write that does not happen before it.
  [[nodiscard]] bool has_unordered_read() const { return has_unordered_read_; }
  // A vote or a shuffle passes on a value without ordering anything, as a relaxed load does.
  void note_vote() {
    has_unordered_read_ = true;
    seq_cst.note_weak_read();
  }

 private:
  [[nodiscard]] bool is_coherent(const Location& location) const;

  std::vector<LabelId> early_reads_;
  std::size_t awaited_ = 0;
  bool has_unordered_read_ = false;
};

// An access that is about to be placed, and the writes that it may read or go right after. Each of
// those is known by its position in coherence order.
class Candidates {
 public:
  // `early_value` is what it reads wherever it goes. If it `repeats` a try of a spin that changed
  // nothing, an interleaving has it meet the latest write, so that a spin ends if it can.
  Candidates(Consistency& consistency, LabelId label, const detail::Access& access,
             std::optional<detail::Bits> early_value, bool repeats,
             std::vector<std::uint32_t>& scratch)
      : consistency_{consistency},
        location_{consistency.graph.location_of(label)},
        label_{label},
        access_{access},
        early_value_{early_value},
        repeats_{repeats},
        positions_{scratch} {}

  [[nodiscard]] Consistency& consistency() const { return consistency_; }
  [[nodiscard]] const Location& location() const { return location_; }
  [[nodiscard]] LabelId label() const { return label_; }
  [[nodiscard]] std::uint32_t latest() const { return location_.last(); }

  // All that keep the graph consistent. The latest always does, and comes first, so that a simple
  // schedule has no stale value that it does not need.
  std::span<const std::uint32_t> positions(RunningOrder running);
  // Those from `floor` on that part no read-modify-write from the write that it read.
  std::span<const std::uint32_t> positions_from(std::uint32_t floor);
  // Its index among the positions.
  [[nodiscard]] std::uint32_t variant_of(std::uint32_t position) const;
  // Of the write that an event made, or for no_event of the initial value.
  [[nodiscard]] std::optional<std::uint32_t> position_of(EventId write) const;

  [[nodiscard]] bool reads() const { return !only_writes(access_.action); }
  [[nodiscard]] bool is_atomic_in_scope() const {
    return !is_plain(access_.action) && access_.scope >= consistency_.causality.scope_of_all();
  }
  [[nodiscard]] detail::Bits found_at(std::uint32_t position) const {
    return early_value_ ? *early_value_ : consistency_.graph.value_at(location_, position);
  }
  [[nodiscard]] bool fails_at(std::uint32_t position) const {
    return is_lost_swap(access_, found_at(position));
  }
  [[nodiscard]] bool writes_at(std::uint32_t position) const {
    return !only_reads(access_.action) && (consistency_.causality.is_ptx() || !fails_at(position));
  }

 private:
  [[nodiscard]] bool is_open(std::uint32_t position) const {
    return consistency_.graph.update_of(location_, position) == no_label || !writes_at(position);
  }

  Consistency& consistency_;
  const Location& location_;
  LabelId label_;
  const detail::Access& access_;
  std::optional<detail::Bits> early_value_;
  bool repeats_;
  std::vector<std::uint32_t>& positions_;
};

}  // namespace heddle::model
