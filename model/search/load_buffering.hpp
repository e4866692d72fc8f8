// Finds the executions in which a read meets a write that the read itself leads to.
//
// Each has a twin without that cycle, in which the read leads to the write though it does not
// happen before it: a load-buffering race (Moiseenko, Kokologiannakis and Vafeiadis, "Model
// checking for a multi-execution memory model", 2022). So for each such race, all that leads to the
// write is run again, with the read given the write's value and every other access meeting what it
// met before. If the write is then made again, its value did not come out of thin air: it was also
// made without the early read. That much of an execution is the start of a search of its own.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "model/engine/engine.hpp"
#include "model/search/rehearsal.hpp"

namespace heddle::model {

class LoadBuffering {
 public:
  // Its machine is a weak one.
  explicit LoadBuffering(Engine& engine)
      : engine_{engine}, consistency_{*engine.consistency()}, graph_{consistency_.graph} {}

  // Appends one for each race of the engine's last execution that has not been met before. Returns
  // false if there were too many to look at.
  bool find_races(std::vector<Guess>& guesses);
  // The start of an execution with the guess's cycle, if there is one and it is new.
  std::optional<Plan> confirm(const Guess& guess, Guard& guard);
  void forget() { met_.clear(); }

 private:
  void find_races_of(LabelId write, std::vector<Guess>& guesses);
  [[nodiscard]] bool may_race(LabelId read, LabelId write) const;
  void need_dependencies();
  [[nodiscard]] std::optional<Guess> guess_for(LabelId read, LabelId write) const;
  [[nodiscard]] std::optional<detail::Bits> early_value(LabelId read, LabelId write) const;
  [[nodiscard]] std::shared_ptr<const std::vector<Promise::Write>> grounds_without(
      LabelId read) const;
  [[nodiscard]] LabelId label_of(const Promise::Write& write) const;
  bool is_new(Hash hash);
  [[nodiscard]] Guess needed_part() const;
  Hash hash_of_needed_part();
  [[nodiscard]] std::uint64_t name_of(LabelId id) const {
    return id == no_label ? 0 : names_[graph_[id].event];
  }

  Engine& engine_;
  Consistency& consistency_;
  const Graph& graph_;
  std::int64_t passes_left_ = 0;              // Over the execution.
  std::vector<std::uint8_t> is_needed_;       // For each event.
  std::vector<std::uint8_t> leads_on_;        // For each event.
  std::vector<std::uint64_t> names_;          // For each event.
  std::vector<std::uint32_t> counts_;         // For each actor.
  absl::flat_hash_set<Hash, Hash::Low> met_;  // Races, and the cycles that they gave.
};

}  // namespace heddle::model
