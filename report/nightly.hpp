// What became of a nightly run's cells, and the forms in which that is told.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/json_writer.hpp"
#include "heddle/verdict.hpp"

namespace heddle {

struct CellReport {
  // The gravest first.
  enum class Status : std::uint8_t {
    failed,  // A violation that was not expected.
    error,
    lost,  // It has no result.
    inconclusive,
    unavailable,
    missed,  // A broken variant held.
    waived,
    skipped,  // Unavailable, and optional.
    caught,   // A violation that was expected.
    passed,
  };

  std::string name;
  std::string protocol;
  std::string runner;
  std::string command;  // Without the program.
  bool is_canary = false;
  bool is_required = false;  // If it is a canary, the nightly run needs it caught.

  Status status = Status::lost;
  std::optional<JsonObject> result{};  // The cell's own. The next few fields are from that.
  std::string kind{};
  std::string message{};
  std::string why_missed{};  // Whether the hardware can show a canary's fault at all.
  std::string signature{};
  std::string effort{};  // "120 rounds"
  std::string cut{};     // Of a shard that was exhausted.
  Seconds seconds{};
  bool is_emulated = false;

  std::string waiver{};           // Its reason.
  std::string novelty{};          // Of a failure, with a baseline: "new" or "known".
  std::filesystem::path trace{};  // These are within the nightly run's folder, or empty.
  std::filesystem::path page{};
  std::filesystem::path log{};
  std::uint64_t count = 0;  // Of its rounds or executions.

  [[nodiscard]] bool is_failure() const {
    return status == Status::failed || status == Status::waived;
  }
  // What it makes of the nightly run.
  [[nodiscard]] Verdict verdict() const;
};

constexpr auto spellings(CellReport::Status /*tag*/) {
  return std::array{"failed", "error",  "lost",    "inconclusive", "unavailable",
                    "missed", "waived", "skipped", "caught",       "passed"};
}

// What became of a cell in one nightly run.
struct CellRun {
  std::string night;
  CellReport::Status status{};
  std::uint64_t count = 0;
  Seconds seconds{};
};

// By the name of the cell, with the oldest first.
using CellHistory = std::map<std::string, std::vector<CellRun>>;

// A cause that the baseline had, and this nightly run has not.
struct PastFailure {
  std::string signature;
  std::string message;
  std::vector<std::string> cells{};
  bool is_gone = true;  // Otherwise one of its cells gave no `holds` this time.
};

struct NightlyReport {
  using Cells = std::vector<const CellReport*>;

  std::filesystem::path folder;
  std::uint64_t seed = 0;
  std::string baseline;
  std::vector<CellReport> cells{};
  std::vector<PastFailure> past{};

  [[nodiscard]] Verdict verdict() const;
  // "12 cells: 1 failed, 4 caught, 7 passed"
  [[nodiscard]] std::string tally() const;
  // Failures that share a signature, and other troubles that share a message. The gravest first,
  // and new failures before known ones.
  [[nodiscard]] std::vector<Cells> troubles() const;
  // By runner.
  [[nodiscard]] std::map<std::string, Cells> canaries() const;
};

// "caught in 12 rounds, 0.8 s"
std::string outcome_of(const CellReport& cell);
// "failed (new): not-linearizable, signature 5f3a..."
std::string heading_of(const NightlyReport::Cells& trouble);
// "backend mpi caught 2 of 3"
std::string catch_of(const std::string& runner, const NightlyReport::Cells& canaries);

// One line.
std::string cell_text(const CellReport& cell);
std::string nightly_text(const NightlyReport& run, const std::string& program, bool colour);
// A line for each cell, and one for the nightly run.
std::string nightly_json(const NightlyReport& run);
std::string nightly_junit(const NightlyReport& run);
std::string nightly_html(const NightlyReport& run, const CellHistory& history);

}  // namespace heddle
