// Explores code with one set of changes after another, always on the same cases.
//
// A trial holds only if each case was exhausted, and as fully as for the strongest code that has
// been tried. Anything less is inconclusive, and no advice rests on it.
//
// A protocol begins with its smallest size, on which trials are quick. Only what comes out of them
// is explored at length, and each scenario that refutes it becomes one more case.
#pragma once

#include <map>

#include "base/scratch_folder.hpp"
#include "campaign/advice/code.hpp"
#include "campaign/advice/strengths.hpp"

namespace heddle::advice {

class Trials {
 public:
  Trials(const Code& code, RunRequest request);

  struct Outcome {
    Result result;  // It has no trace.
    std::size_t failed_case = 0;

    [[nodiscard]] bool holds() const { return result.finding.holds(); }
    [[nodiscard]] bool fails() const { return result.finding.violated(); }
  };
  Outcome run(const Changes& changes);
  Outcome run_on(std::size_t one_case, const Changes& changes);
  // The same for code that is at least as strong as any that will be tried.
  Outcome establish(const Changes& changes);

  // Runs a case again, and saves the failure where the user will find it.
  Result show(std::size_t one_case, const Changes& changes, Seconds shrink_time);
  Verdict verdict_without(const Advice::Claim& claim, const Changes& changes);

  // Tries larger cases, and completes `result`. Returns false if one has failed, which all later
  // trials then have to pass too.
  bool confirm(const Changes& changes, Result& result);

  // Those that have run in any trial so far.
  [[nodiscard]] Changes lines() const { return lines_.lines(); }
  [[nodiscard]] const Deadline& deadline() const { return deadline_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint64_t executions() const { return executions_; }

 private:
  struct Case {
    Size size{};
    std::optional<std::filesystem::path> scenario{};
    bool is_sampled = false;  // It can only refute.
  };

  [[nodiscard]] RunRequest request_for(const Case& one, const Changes& changes) const;
  Result explore(const RunRequest& request);
  bool add_case_of(const Result& result);
  bool confirm_protocol(const Changes& changes, Result& result);
  bool confirm_on_more_ranks(const Changes& changes, Result& result);

  const Code& code_;
  RunRequest request_;
  Seconds time_;
  Seconds time_to_confirm_;
  Deadline deadline_;
  ScratchFolder folder_;
  bool is_sized_;  // By the user, or by being a program.
  std::vector<Case> cases_;
  Changes strongest_;
  std::optional<Coverage> coverage_;  // Of those.
  std::map<std::pair<std::size_t, std::string>, Result> known_;
  Overrides lines_{{}};
  std::uint64_t count_ = 0;
  std::uint64_t executions_ = 0;
};

}  // namespace heddle::advice
