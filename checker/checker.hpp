// Trace in, finding out. Every verdict on a trace is made here, during a run and offline alike.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/criteria.hpp"
#include "checker/linearizability/verdict_cache.hpp"
#include "checker/races/judge.hpp"
#include "checker/unmet_needs.hpp"
#include "core/finding.hpp"
#include "core/trace.hpp"
#include "heddle/property.hpp"

namespace heddle {

// Each thread needs its own.
class Checker {
 public:
  explicit Checker(Criteria criteria);

  // It is an Error if the trace's operations do not fit the spec.
  Finding check(const Trace& trace);
  // The same verdict and kind, perhaps without the witness and sentence, which can cost more.
  Finding decide(const Trace& trace);

  // Counts the trace for each `sometimes` property that it meets.
  void sight(const Trace& trace);
  void add_sightings(const Checker& other);
  [[nodiscard]] const std::vector<Sighting>& sightings() const { return sightings_; }
  // Inconclusive if a `sometimes` property has not been met.
  [[nodiscard]] Finding judge_sightings() const;
  // Adds a note for each thing that it has left unchecked in the traces so far.
  void note_unchecked(std::vector<std::string>& notes, bool has_happens_before) const;

 private:
  Finding judge(const Trace& trace, bool explained);
  Finding linearize(const Trace& trace, bool explained);
  Finding linearize_by_real_time(const Trace& trace, bool explained);
  [[nodiscard]] std::string weaker_promise_kept_by(const Trace& trace) const;
  [[nodiscard]] Finding judge_properties(const Trace& trace) const;

  Criteria criteria_;
  bool is_by_time_;
  UnmetNeeds unmet_needs_{criteria_.properties};
  VerdictCache cache_;
  RaceJudge races_;
  std::vector<Sighting> sightings_;
  std::vector<std::string> lacking_;  // For each sighting: what it needed and a trace lacked.
};

// How many operations are shorter than the uncertainty of the trace's clocks. Their order in time
// is then hardly tested.
std::size_t blurred_operations(const Trace& trace);
constexpr const char* blurred_note =
    "The clocks' uncertainty exceeds the median operation, so little of the order in time was "
    "tested.";

}  // namespace heddle
