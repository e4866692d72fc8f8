// Trace in, finding out. Every verdict on a trace is made here, during a run and offline alike.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "checker/search.hpp"
#include "checker/specs/specs.hpp"
#include "core/finding.hpp"
#include "core/trace.hpp"
#include "heddle/property.hpp"

namespace heddle {

// What traces are held against.
struct Criteria {
  std::optional<KnownSpec> spec{};
  std::vector<Property> properties{};
  Settings settings{};
  Seconds time{60};  // For the search, on each trace.
  std::uint64_t bytes = std::uint64_t{2} << 30U;
};

Criteria criteria_of(const detail::Definition& protocol, const Settings& settings);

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

 private:
  Finding judge(const Trace& trace, bool explained);
  [[nodiscard]] Finding linearize(const Trace& trace, bool explained) const;
  [[nodiscard]] Finding search_object(const History& history, const SearchLimits& limits,
                                      bool explained) const;
  [[nodiscard]] Finding judge_properties(const Trace& trace) const;

  Criteria criteria_;
  std::vector<Sighting> sightings_;
  std::vector<std::string> lacking_;  // For each sighting: what it needed and a trace lacked.
};

}  // namespace heddle
