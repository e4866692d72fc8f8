// Finds data races among the recorded steps of a backend, by the definition of the machine that the
// protocol is meant for. Where the steps do not show which write a read met, it assumes every one
// that could have been, so it may miss a race and never invents one.
#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "checker/races/recorded_run.hpp"
#include "heddle/grid.hpp"

namespace heddle {

class RaceJudge {
 public:
  static constexpr std::size_t most_actors = 256;

  // Nothing if it finds none, or if the trace cannot be judged.
  std::optional<Fault> judge(const Trace& trace);
  // For any trace that has its steps. Only a grid's warps and lanes matter.
  std::optional<Fault> judge_as(const Trace& trace, std::string_view machine, Grid grid);

  // A sentence for each kind of race that a trace so far could have had, and was not looked for.
  [[nodiscard]] std::set<std::string_view> omissions() const;

 private:
  void note_weak_steps(const Trace& trace, std::string_view machine, Grid grid);

  races::RecordedRun run_;
  std::set<std::string_view> omissions_;
  bool has_seen_block_scope_ = false;
  bool has_seen_two_blocks_ = false;
};

}  // namespace heddle
