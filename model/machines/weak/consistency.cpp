#include "model/machines/weak/consistency.hpp"

#include <algorithm>

namespace heddle::model {

void Consistency::clear() {
  graph.clear();
  causality.clear();
  seq_cst.clear();
  early_reads_.clear();
  awaited_ = 0;
  has_unordered_read_ = false;
}

// Coherence: no access may miss a write that was made or read by one that happens before it.
// Positions never fall along one actor's accesses, so each walk ends at the floor so far.
std::uint32_t Consistency::floor(LabelId access, RunningOrder running) {
  const LabelId past = graph[access].previous;
  std::uint32_t least = 0;
  const auto raise = [&](LabelId other, LabelId Label::*earlier) {
    for (; other != no_label && graph.position_of(other) > least; other = graph[other].*earlier) {
      if (causality.orders(other, past)) least = graph.position_of(other);
    }
  };
  for (const Location::User& user : graph.location_of(access).users) {
    raise(user.last_write, &Label::earlier_write);
    raise(user.last_read, &Label::earlier_read);
  }
  return awaits_a_write() ? least : seq_cst.floor(access, least, running);
}

void Consistency::place(LabelId access, std::uint32_t position, const Graph::Effect& effect) {
  graph.place(access, position, effect);
  causality.derive(access);
  if (!effect.reads || effect.source == no_label) return;
  seq_cst.note_read(access);
  if (effect.source == promised) {
    early_reads_.push_back(access);
    ++awaited_;
  }
  has_unordered_read_ =
      has_unordered_read_ || effect.source == promised || !causality.orders(effect.source, access);
}

// Each pass carries happens-before over one more early read.
bool Consistency::fulfil(LabelId early_read, LabelId write) {
  graph.fulfil(early_read, write);
  if (--awaited_ > 0) return true;
  for (std::size_t pass = 0; pass < early_reads_.size(); ++pass) {
    for (LabelId id = early_reads_.front(); id < graph.size(); ++id) causality.derive(id);
  }
  return std::ranges::all_of(graph.locations(),
                             [&](const Location& one) { return is_coherent(one); }) &&
         seq_cst.is_acyclic();
}

bool Consistency::is_coherent(const Location& location) const {
  return std::ranges::all_of(location.accesses, [&](LabelId id) {
    const Label& access = graph[id];
    if (access.reads && access.writes && location.writes[access.position - 1] != access.source) {
      return false;
    }
    return std::ranges::none_of(location.accesses, [&](LabelId other) {
      return graph.rank_of(other) > graph.rank_of(id) && causality.orders(other, id);
    });
  });
}

std::span<const std::uint32_t> Candidates::positions(RunningOrder running) {
  const bool has_no_choice =
      latest() == 0 || (running == RunningOrder::real_time &&
                        (repeats_ || consistency_.seq_cst.must_meet_latest(label_)));
  return positions_from(has_no_choice ? latest() : consistency_.floor(label_, running));
}

std::span<const std::uint32_t> Candidates::positions_from(std::uint32_t floor) {
  positions_.clear();
  positions_.push_back(latest());
  for (auto position = latest(); position-- > floor;) {
    if (is_open(position)) positions_.push_back(position);
  }
  return positions_;
}

std::uint32_t Candidates::variant_of(std::uint32_t position) const {
  std::uint32_t variant = 0;
  while (++position <= latest()) variant += is_open(position) ? 1 : 0;
  return variant;
}

std::optional<std::uint32_t> Candidates::position_of(EventId write) const {
  if (write == no_event) return 0;
  for (auto position = latest(); position > 0; --position) {
    if (consistency_.graph[location_.writes[position]].event == write) return position;
  }
  return std::nullopt;
}

}  // namespace heddle::model
