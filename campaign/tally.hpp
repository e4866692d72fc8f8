// Checks the traces of a campaign as they come, counts them, and keeps those that decide it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "campaign/campaign.hpp"
#include "checker/checker.hpp"

namespace heddle {

// Each thread needs its own.
class Tally {
 public:
  explicit Tally(const Campaign& campaign) : campaign_{campaign}, checker_{campaign.criteria} {}

  // Returns the trace's verdict.
  Verdict add(const Trace& trace);
  // Adds another thread's counts. Its failure is taken only if this one has none.
  void merge(Tally&& other);

  [[nodiscard]] std::uint64_t runs() const { return runs_; }
  [[nodiscard]] std::uint64_t failures() const { return failures_; }
  // The first trace that was violated, or an error.
  [[nodiscard]] const std::optional<Trace>& failure() const { return failure_; }
  [[nodiscard]] bool has_seen_a_step() const { return has_seen_a_step_; }
  [[nodiscard]] bool has_doubts() const { return doubt_.has_value(); }
  [[nodiscard]] Checker& checker() { return checker_; }

  // The failure, or else the first inconclusive trace, checked in full and saved. Without either it
  // holds, unless the campaign stopped for a `shortfall`.
  Result result(const std::string& shortfall);
  // The same, but it is inconclusive too if a `sometimes` property was never met.
  Result result_with_sightings(const std::string& shortfall);

 private:
  const Campaign& campaign_;
  Checker checker_;
  std::shared_ptr<const Origin> origin_;
  std::uint64_t runs_ = 0;
  std::uint64_t failures_ = 0;
  std::uint64_t doubts_ = 0;
  std::uint64_t operations_ = 0;
  std::uint64_t blurred_ = 0;
  std::int64_t uncertainty_ = 0;  // Of any clock.
  std::uint64_t actors_ = 0;
  bool has_seen_a_step_ = false;
  std::vector<bool> was_called_ = std::vector<bool>(campaign_.protocol.methods.size());
  bool lacks_happens_before_ = false;
  std::uint64_t passes_saved_ = 0;
  std::vector<std::string> notes_;
  std::optional<Trace> failure_;
  std::optional<Trace> doubt_;
};

// Saves the trace of `result` in place of any before it. A full disk costs only the file.
void save_evidence(Result& result, const Trace& trace, const std::filesystem::path& out);

// Makes `trace` the evidence of `result`, and saves it.
void present(Result& result, Trace trace, Checker& checker, const Campaign& campaign);

// Why a campaign stopped early: an interrupt, or else `limit`.
std::string stopped_by(StopToken stop, const std::string& limit);

}  // namespace heddle
