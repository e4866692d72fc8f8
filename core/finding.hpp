// What the checker makes of one trace, and what a command reports.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/trace.hpp"
#include "heddle/verdict.hpp"

namespace heddle {

// A field of the result that only some kinds of trace have, such as the argument of an MPI call.
struct Detail {
  std::string name;
  std::variant<std::int64_t, std::string> value;
};

struct Finding {
  Verdict verdict = Verdict::holds;
  Kind kind{};  // If violated.
  std::string message{};
  std::string property{};
  std::string cause{};  // Free of ids, values and times, so it is the same night after night.
  std::vector<std::uint32_t> witness{};  // Indices into the trace's operations.
  std::vector<Detail> details{};
  std::optional<Fault> fault{};  // If the checker saw it among the steps, and the runner did not.

  [[nodiscard]] bool holds() const { return verdict == Verdict::holds; }
  [[nodiscard]] bool violated() const { return verdict == Verdict::violated; }
  // Null if it has no such detail in words.
  [[nodiscard]] const std::string* detail(std::string_view name) const;
  // Whether a smaller scenario or a simpler schedule still shows the same sort of failure.
  [[nodiscard]] bool is_like(const Finding& other) const {
    return verdict == other.verdict && kind == other.kind && property == other.property;
  }
};

// How many traces of a run met a `sometimes` property.
struct Sighting {
  std::string name;
  std::uint64_t count = 0;
};

// One of several searches that together cover what was asked.
struct ShardReport {
  std::uint32_t number = 1;
  std::uint32_t count = 1;
  std::string cut{};  // A hash of how it cut the search into pieces, in which all must agree.
};

// How many distinct orders of steps the rounds of a run had.
struct OrdersSeen {
  std::uint64_t distinct = 0;
  bool is_growing = false;  // One was new in the last quarter of the rounds.
};

struct Advice;

struct Result {
  Finding finding{};
  std::optional<Trace> trace{};  // The evidence.
  std::optional<Coverage> coverage{};
  double seconds = 0;

  std::string file{};   // What was read.
  std::string saved{};  // What was written.
  std::shared_ptr<const Origin> origin{};
  std::optional<Expect> expected{};
  std::optional<std::uint64_t> actors{};
  std::optional<std::uint64_t> operations{};
  std::optional<std::uint64_t> rounds{};
  std::optional<std::uint64_t> executions{};
  std::optional<std::uint64_t> blocked{};  // Executions that were given up as covered by others.
  std::optional<std::uint64_t> states{};
  std::optional<double> explored{};  // An estimate of the part that was, if not all.
  std::optional<OrdersSeen> orders{};
  std::optional<ShardReport> shard{};
  std::optional<std::uint64_t> failures{};
  std::optional<std::uint64_t> shrunk_from{};  // Operations.
  std::vector<std::string> exhausted{};        // Sizes, such as "3x1".
  std::vector<Sighting> sometimes{};
  std::vector<std::string> notes{};
  std::shared_ptr<const Advice> advice{};  // Of `weaken` and `repair`.

  // Keeps the trace of `finding`, with any fault that the checker has added.
  void set_evidence(Trace evidence) {
    if (finding.fault) evidence.faults.insert(evidence.faults.begin(), *finding.fault);
    trace = std::move(evidence);
  }
  [[nodiscard]] bool as_expected() const;
  [[nodiscard]] std::string signature() const;
};

// The first of violated, error, inconclusive, unavailable and holds.
Verdict worse(Verdict a, Verdict b);

}  // namespace heddle
