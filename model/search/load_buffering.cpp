#include "model/search/load_buffering.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace heddle::model {
namespace {

// Ranks are spread out, so that an access can be moved between two others.
constexpr std::uint32_t rank_spacing = 4;

void add_to(std::pair<std::uint64_t, std::uint64_t>& hash, Word first, Word second, Word third) {
  hash.first += derive(derive(first, second), third);
  hash.second += derive(derive(~third, first), second);
}

bool have_equal_bits(detail::Bits a, detail::Bits b) { return a.low == b.low && a.high == b.high; }

// What the step would write if it found this value, or nothing if it would not write.
std::optional<detail::Bits> written_by(const Step& step, const Label& label, detail::Bits found,
                                       bool writes_back) {
  if (only_writes(step.action)) return label.value;
  if (step.action == Action::compare_swap && found.low != step.expected && !writes_back) {
    return std::nullopt;
  }
  return detail::Bits{modified({.action = step.action,
                                .is_signed = step.is_signed,
                                .size = step.size,
                                .operand = {step.operand},
                                .expected = step.expected},
                               found.low)};
}

}  // namespace

void LoadBuffering::find_races(std::vector<Guess>& guesses) {
  if (!consistency_.has_unordered_read()) return;
  for (LabelId id = 0; id < graph_.size(); ++id) {
    if (graph_[id].is_access() && !only_reads(graph_[id].action)) find_races_of(id, guesses);
  }
}

void LoadBuffering::find_races_of(LabelId write, std::vector<Guess>& guesses) {
  const Plan& plan = engine_.execution().plan;
  std::vector<LabelId> reads;
  for (const LabelId read : graph_.location_of(write).accesses) {
    if (may_race(read, write)) reads.push_back(read);
  }
  if (reads.empty()) return;
  // The write's own source is no part of the cycle, since the read is to come between those two.
  is_needed_.assign(plan.size(), 0);
  for (const EventId cause : plan.causes_of(graph_[write].event)) is_needed_[cause] = 1;
  need_dependencies();
  std::erase_if(reads, [&](LabelId read) { return is_needed_[graph_[read].event] == 0; });
  if (reads.empty()) return;

  is_needed_[graph_[write].event] = 1;
  std::fill_n(is_needed_.begin(), plan[graph_[write].event].phase_start, 1);
  for (const LabelId early : consistency_.early_reads()) is_needed_[graph_[early].event] = 1;
  need_dependencies();
  // A try of a spin that slept can be left out, and the execution without it has the same race.
  for (EventId id = 0; id < plan.size(); ++id) {
    if (is_needed_[id] != 0 && plan[id].wakes) return;
  }
  const Hash part = hash_of_needed_part();
  for (const LabelId read : reads) {
    Hash race = part;
    add_to(race, name_of(read), name_of(write), 3);
    if (!met_.insert(race).second) continue;
    if (auto guess = guess_for(read, write)) guesses.push_back(*std::move(guess));
  }
}

// An acquire that met a release would happen after all that it is to lead to.
bool LoadBuffering::may_race(LabelId read, LabelId write) const {
  const Label& early = graph_[read];
  const Causality& causality = consistency_.causality;
  return read < write && early.reads && early.actor != graph_[write].actor &&
         !causality.orders(read, graph_[write].previous) &&
         !(acquires(early.order) && releases(graph_[write].order) &&
           causality.in_scope(read, write)) &&
         std::ranges::count(consistency_.early_reads(), read) == 0;
}

void LoadBuffering::need_dependencies() {
  const Plan& plan = engine_.execution().plan;
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (EventId id = plan.size(); id-- > 0;) {
      if (is_needed_[id] == 0) continue;
      plan.for_each_dependency(id, [&](EventId other) { is_needed_[other] = 1; });
    }
    for (const LabelId early : consistency_.early_reads()) {
      if (is_needed_[graph_[early].event] == 0) continue;
      has_grown =
          std::exchange(is_needed_[graph_[graph_[early].source].event], 1) == 0 || has_grown;
    }
  }
}

std::optional<Guess> LoadBuffering::guess_for(LabelId read, LabelId write) const {
  const Label& early = graph_[read];
  const Label& late = graph_[write];
  const Location& location = graph_.location_of(read);
  const auto found =
      graph_.value_at(location, early.source == no_label ? 0 : graph_[early.source].position);
  auto read_rank = rank_spacing * graph_.rank_of(read);
  auto write_rank = rank_spacing * graph_.rank_of(write);
  std::optional<detail::Bits> value;
  // A read that also writes keeps its place in coherence order, and the write goes before it.
  if (early.writes && write_rank > read_rank) {
    write_rank = read_rank - 1;
    value =
        written_by(engine_.trace().steps[late.step], late, found, consistency_.causality.is_ptx());
  } else if (late.writes && !have_equal_bits(late.value, found)) {
    read_rank = write_rank + 1;
    value = late.value;
  }
  const auto is_incoherent = [&](LabelId other) {
    const auto rank = rank_spacing * graph_.rank_of(other);
    return (rank > write_rank && consistency_.causality.orders(other, late.previous)) ||
           (rank > read_rank && consistency_.causality.orders(other, early.previous));
  };
  if (!value || std::ranges::any_of(location.accesses, is_incoherent)) return std::nullopt;

  Guess guess = needed_part();
  const Promise promise{graph_.key_of(read), graph_.key_of(write), *value};
  for (Guess::Move& move : guess.moves) {
    if (move.key == promise.read) move.rank = read_rank;
    if (move.key == promise.write) move.rank = write_rank;
  }
  guess.promises.push_back(promise);
  return guess;
}

Guess LoadBuffering::needed_part() const {
  const Plan& plan = engine_.execution().plan;
  Guess guess{.promises = plan.promises};
  LabelId label = 0;
  for (EventId id = 0; id < plan.size(); ++id) {
    if (is_needed_[id] == 0) continue;
    Guess::Move& move = guess.moves.emplace_back(Guess::Move{plan[id].agent, plan[id].variant});
    while (label < graph_.size() &&
           (graph_[label].location == no_location || graph_[label].event < id)) {
      ++label;
    }
    if (label == graph_.size() || graph_[label].event != id) continue;
    move.key = graph_.key_of(label);
    move.rank = rank_spacing * graph_.rank_of(label);
  }
  return guess;
}

// Of the needed events: what each did and met, and the order of their writes. It is a sum over
// events that are named by their actor and number, so the running order makes no difference.
LoadBuffering::Hash LoadBuffering::hash_of_needed_part() {
  const Plan& plan = engine_.execution().plan;
  names_.clear();
  counts_.clear();
  Hash hash{};
  for (EventId id = 0; id < plan.size(); ++id) {
    const auto actor = number(owner_of(plan[id].agent));
    if (counts_.size() <= actor) counts_.resize(actor + 1);
    names_.push_back((std::uint64_t{actor} << 32U) | ++counts_[actor]);
    if (is_needed_[id] != 0) add_to(hash, names_[id], plan[id].digest, ~Word{plan[id].variant});
  }
  // Which read of a cycle is the early one decides the orders in real time.
  if (engine_.orders_operations()) {
    for (const LabelId early : consistency_.early_reads()) add_to(hash, name_of(early), 0, 4);
  }
  const auto is_needed = [&](LabelId id) { return is_needed_[graph_[id].event] != 0; };
  for (const Location& location : graph_.locations()) {
    LabelId before = no_label;
    for (const LabelId write : std::span{location.writes}.subspan(1)) {
      if (is_needed(write)) add_to(hash, name_of(write), name_of(std::exchange(before, write)), 1);
    }
    for (const LabelId id : location.accesses) {
      if (is_needed(id) && graph_[id].reads)
        add_to(hash, name_of(id), name_of(graph_[id].source), 2);
    }
  }
  return hash;
}

std::optional<Plan> LoadBuffering::confirm(const Guess& guess, Guard& guard) {
  Rehearsal rehearsal{engine_.execution(), graph_, guess};
  const bool has_ended = engine_.execute(rehearsal, guard);
  if ((!has_ended && !rehearsal.has_finished()) || consistency_.awaits_a_write() ||
      consistency_.early_reads().size() != guess.promises.size()) {
    return std::nullopt;
  }
  // Without a cycle, the search that has no early reads makes this graph too.
  const Plan& plan = engine_.execution().plan;
  for (const LabelId read : consistency_.early_reads()) {
    is_needed_.assign(plan.size(), 0);
    for (const EventId cause : plan.causes_of(graph_[graph_[read].source].event)) {
      is_needed_[cause] = 1;
    }
    need_dependencies();
    if (is_needed_[graph_[read].event] == 0) return std::nullopt;
  }
  is_needed_.assign(plan.size(), 1);
  if (!met_.insert(hash_of_needed_part()).second) return std::nullopt;
  return plan;
}

}  // namespace heddle::model
