#include "model/search/load_buffering.hpp"

#include <algorithm>

namespace heddle::model {
namespace {

// Ranks are spread out, so that an access can be moved between two others.
constexpr std::uint32_t rank_spacing = 2;
// Beyond these, races are forgotten. To try one again costs only time.
constexpr std::size_t most_remembered = 200'000;
// The most events and causes that are visited for one execution.
constexpr std::size_t most_work = 100'000'000;
constexpr std::int64_t passes_of_a_guess = 20;

// What the step would write if it found this value, or nothing if it would not write.
std::optional<detail::Bits> written_by(const Step& step, const Label& label, detail::Bits found,
                                       bool writes_back) {
  if (only_writes(step.action)) return label.value;
  if (is_lost_swap(access_of(step), found) && !writes_back) return std::nullopt;
  return left_by(access_of(step), found);
}

}  // namespace

bool LoadBuffering::find_races(std::vector<Guess>& guesses) {
  if (!consistency_.has_unordered_read()) return true;
  const Plan& plan = engine_.execution().plan;
  passes_left_ = static_cast<std::int64_t>(most_work / (graph_.size() + plan.count_of_causes()));
  for (LabelId id = 0; id < graph_.size() && passes_left_ >= 0; ++id) {
    if (graph_[id].is_access() && !only_reads(graph_[id].action)) find_races_of(id, guesses);
  }
  return passes_left_ >= 0;
}

void LoadBuffering::find_races_of(LabelId write, std::vector<Guess>& guesses) {
  const Plan& plan = engine_.execution().plan;
  std::vector<LabelId> reads;
  for (const LabelId read : graph_.location_of(write).accesses) {
    if (may_race(read, write)) reads.push_back(read);
  }
  if (reads.empty() || --passes_left_ < 0) return;
  // A read leads on by its actor's next step. If it writes too, what read that will meet another.
  is_needed_.assign(plan.size(), 0);
  is_needed_[graph_[write].event] = 1;
  need_dependencies();
  leads_on_.assign(plan.size(), 0);
  for (EventId id = 0; id < plan.size(); ++id) {
    if (is_needed_[id] == 0) continue;
    for (const EventId cause : plan.causes_of(id)) leads_on_[cause] = 1;
  }
  std::erase_if(reads, [&](LabelId read) { return leads_on_[graph_[read].event] == 0; });
  if (reads.empty()) return;

  std::fill_n(is_needed_.begin(), plan[graph_[write].event].phase_start, 1);
  for (const LabelId early : consistency_.early_reads()) is_needed_[graph_[early].event] = 1;
  for (const Promise& promise : plan.promises) {
    for (const Promise::Write& ground : *promise.grounds)
      is_needed_[graph_[label_of(ground)].event] = 1;
  }
  need_dependencies();
  // A try of a spin that slept can be left out, and the execution without it has the same race.
  for (EventId id = 0; id < plan.size(); ++id) {
    if (is_needed_[id] != 0 && plan[id].wakes) return;
  }
  const Hash part = hash_of_needed_part();
  for (const LabelId read : reads) {
    Hash race = part;
    race += Hash::of(name_of(read), name_of(write), 3);
    if (!is_new(race)) continue;
    // A guess takes room too, and a run to confirm it.
    if ((passes_left_ -= passes_of_a_guess) < 0) return;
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

bool LoadBuffering::is_new(Hash hash) {
  if (met_.size() == most_remembered) met_.clear();
  return met_.insert(hash).second;
}

LabelId LoadBuffering::label_of(const Promise::Write& write) const {
  for (LabelId id = 0; id < graph_.size(); ++id) {
    const Label& label = graph_[id];
    if (label.writes && label.actor == write.key.actor && label.value == write.value &&
        graph_.key_of(id) == write.key) {
      return id;
    }
  }
  return no_label;
}

// A read that also writes is taken out of coherence order, so the accesses up to the write are
// worked out again without it.
std::optional<detail::Bits> LoadBuffering::early_value(LabelId read, LabelId write) const {
  const Location& location = graph_.location_of(read);
  const LabelId source = graph_[read].source;
  auto value = graph_.value_at(location, source == no_label ? 0 : graph_[source].position);
  if (!graph_[read].writes || graph_.rank_of(write) < graph_.rank_of(read)) {
    const Label& late = graph_[write];
    return late.writes && late.value != value ? std::optional{late.value} : std::nullopt;
  }
  std::vector<LabelId> between;
  std::ranges::copy_if(location.accesses, std::back_inserter(between), [&](LabelId id) {
    return id != write && is_needed_[graph_[id].event] != 0 && !only_reads(graph_[id].action) &&
           graph_.rank_of(id) > graph_.rank_of(read) && graph_.rank_of(id) <= graph_.rank_of(write);
  });
  std::ranges::stable_sort(between, {}, [&](LabelId id) { return graph_.rank_of(id); });
  const auto after = [&](LabelId id) {
    return written_by(engine_.trace().steps[graph_[id].step], graph_[id], value,
                      consistency_.causality.is_ptx());
  };
  for (const LabelId id : between) value = after(id).value_or(value);
  return after(write);
}

std::optional<Guess> LoadBuffering::guess_for(LabelId read, LabelId write) const {
  const auto is_incoherent = [&](LabelId other) {
    const Causality& causality = consistency_.causality;
    return graph_.rank_of(other) > graph_.rank_of(write)
               ? causality.orders(other, graph_[read].previous)
               : other != read && is_needed_[graph_[other].event] != 0 && graph_[other].writes &&
                     causality.orders(read, graph_[other].previous);
  };
  if (std::ranges::any_of(graph_.location_of(read).accesses, is_incoherent)) return std::nullopt;
  const auto value = early_value(read, write);
  if (!value) return std::nullopt;

  Guess guess = needed_part();
  const Promise promise{graph_.key_of(read), graph_.key_of(write), *value, grounds_without(read)};
  for (Guess::Move& move : guess.moves) {
    if (move.key == promise.read) move.rank = rank_spacing * graph_.rank_of(write) + 1;
  }
  guess.promises.push_back(promise);
  return guess;
}

std::shared_ptr<const std::vector<Promise::Write>> LoadBuffering::grounds_without(
    LabelId read) const {
  const Plan& plan = engine_.execution().plan;
  std::vector<bool> follows_read(plan.size());
  for (EventId id = graph_[read].event; id < plan.size(); ++id) {
    follows_read[id] = id == graph_[read].event;
    plan.for_each_dependency(
        id, [&](EventId other) { follows_read[id] = follows_read[id] || follows_read[other]; });
  }
  auto grounds = std::make_shared<std::vector<Promise::Write>>();
  for (LabelId id = 0; id < graph_.size(); ++id) {
    const Label& label = graph_[id];
    if (!label.is_access() || !label.reads || label.source >= promised ||
        is_needed_[label.event] == 0)
      continue;
    const Label& source = graph_[label.source];
    if (follows_read[label.event] && !follows_read[source.event] && source.actor != label.actor) {
      grounds->push_back({graph_.key_of(label.source), source.value});
    }
  }
  return grounds;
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
Hash LoadBuffering::hash_of_needed_part() {
  const Plan& plan = engine_.execution().plan;
  names_.clear();
  counts_.clear();
  Hash hash{};
  for (EventId id = 0; id < plan.size(); ++id) {
    const auto actor = number(owner_of(plan[id].agent));
    if (counts_.size() <= actor) counts_.resize(actor + 1);
    names_.push_back((std::uint64_t{actor} << 32U) | ++counts_[actor]);
    if (is_needed_[id] != 0) hash += Hash::of(names_[id], plan[id].digest, ~Word{plan[id].variant});
  }
  // Which read of a cycle is the early one decides the orders in real time.
  if (engine_.claims().see_every_order || engine_.claims().monitors) {
    for (const LabelId early : consistency_.early_reads()) hash += Hash::of(name_of(early), 0, 4);
  }
  const auto is_needed = [&](LabelId id) { return is_needed_[graph_[id].event] != 0; };
  for (const Location& location : graph_.locations()) {
    LabelId before = no_label;
    for (const LabelId write : std::span{location.writes}.subspan(1)) {
      if (is_needed(write))
        hash += Hash::of(name_of(write), name_of(std::exchange(before, write)), 1);
    }
    for (const LabelId id : location.accesses) {
      if (is_needed(id) && graph_[id].reads)
        hash += Hash::of(name_of(id), name_of(graph_[id].source), 2);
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
  const auto is_made = [&](const Promise::Write& ground) { return label_of(ground) != no_label; };
  for (const Promise& promise : guess.promises) {
    if (!std::ranges::all_of(*promise.grounds, is_made)) return std::nullopt;
  }
  // Without a cycle, the search that has no early reads makes this graph too.
  const Plan& plan = engine_.execution().plan;
  for (const LabelId read : consistency_.early_reads()) {
    is_needed_.assign(plan.size(), 0);
    plan.for_each_dependency(graph_[graph_[read].source].event,
                             [&](EventId other) { is_needed_[other] = 1; });
    need_dependencies();
    if (is_needed_[graph_[read].event] == 0) return std::nullopt;
  }
  is_needed_.assign(plan.size(), 1);
  if (!is_new(hash_of_needed_part())) return std::nullopt;
  return plan;
}

}  // namespace heddle::model
