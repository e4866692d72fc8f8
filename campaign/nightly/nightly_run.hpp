// One run of a plan, and the folder that holds it. docs/guides/nightly.md has the layout.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "core/trace.hpp"
#include "heddle/verdict.hpp"

namespace heddle::nightly {

using Words = std::vector<std::string>;

// What a cell asks of Slurm.
struct Allocation {
  Words options{};  // Nodes, ranks and GPUs, as sbatch takes them.
  Words args{};     // The plan's own. The report's job gets these too.
  std::string time{};
  std::uint32_t throttle = 0;
  std::string prologue{};

  friend bool operator==(const Allocation&, const Allocation&) = default;
};

// One `heddle explore` or `heddle stress`.
struct Cell {
  std::string name;  // The same in each nightly run that has it.
  std::string protocol;
  std::string runner;
  Words command;
  Words size{};  // Apart, since a baseline's scenario takes its place.
  Seconds time{};
  std::optional<Expect> expected{};
  bool is_optional = false;
  bool requires_canary = false;
  Allocation allocation{};

  // With `either`, whether its mistake shows depends on the hardware.
  [[nodiscard]] bool is_canary() const { return expected && expected != Expect::holds; }
};

// It covers a failure that agrees with each field that is given.
struct Waiver {
  std::string signature;
  std::string cell;  // A glob.
  std::string kind;
  std::string reason;
};

// A failure of the baseline.
struct Precedent {
  std::string cell;
  std::string signature;
  std::string message;
};

struct NightlyRun {
  std::filesystem::path folder;  // Absolute.
  std::uint64_t seed = 0;
  std::string plan{};
  std::string plan_hash{};
  std::string binary_hash{};
  std::string baseline{};
  Facts environment{};
  Allocation allocation{};  // The plan's own, for the report's job.
  std::vector<Cell> cells{};
  std::vector<Waiver> waivers{};
  std::vector<Precedent> precedents{};
  // By cell, the results that the folder had no room for.
  std::map<std::size_t, std::string> unsaved{};

  [[nodiscard]] std::string name() const { return folder.filename(); }
  [[nodiscard]] std::filesystem::path folder_of(std::size_t cell) const;
};

void save(const NightlyRun& run);
// It is an Error if the folder holds no nightly run.
NightlyRun load_run(const std::filesystem::path& folder);

// By the shell's rules for `*`, `?` and `[]`, in either letter case.
bool matches(const std::string& glob, const std::string& name);

}  // namespace heddle::nightly
