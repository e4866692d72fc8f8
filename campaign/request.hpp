// What a user asks of a run. The command line, a nightly plan and heddle::testing all fill it in.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/deadline.hpp"
#include "base/progress.hpp"
#include "core/overrides.hpp"
#include "heddle/settings.hpp"
#include "runtime/sharing.hpp"

namespace heddle {

struct Size {
  std::optional<std::uint32_t> actors{};
  std::optional<std::uint32_t> operations{};  // For each actor.
  // These come from the settings.
  std::uint32_t prefill = 0;
  std::uint32_t most_actors = std::numeric_limits<std::uint32_t>::max();
};

// What is left out gets the default of the command that runs it.
struct RunRequest {
  // What runs the subject.
  std::optional<std::string> machine{};
  std::optional<std::string> backend{};
  std::optional<std::string> strategy{};
  Settings settings{};
  std::optional<bool> delays{};
  std::optional<bool> steps{};

  // For a file.
  std::optional<std::string> flags{};  // The compiler's, as typed.
  std::vector<std::string> arguments{};
  std::vector<std::string> ignored_races{};  // Each is FILE:LINE.
  bool has_debugger = false;
  std::filesystem::path source{};      // That has registered the protocol.
  std::filesystem::path executable{};  // If the program's source has been compiled already.
  std::vector<std::string> command{};  // As typed, for a process that has loaded a source.

  // What it runs.
  Size size{};
  std::optional<std::filesystem::path> scenario{};
  std::optional<std::uint64_t> seed{};
  Shard shard{};
  // For a machine: lines that are to do something else. It is told which lines have run.
  std::shared_ptr<Overrides> overrides{};
  std::vector<std::string> unchecked{};  // Names among a protocol's spec and properties.

  // How a stored trace is read and judged.
  std::string format{};
  std::optional<bool> independent{};  // Whether Jepsen's values are [key value] tuples.
  std::string spec{};
  std::vector<std::string> properties{};

  // The budget.
  std::optional<Seconds> time{};
  std::optional<Seconds> shrink_time{};
  std::optional<std::uint64_t> runs{};  // Rounds or executions.
  std::optional<std::uint64_t> memory{};
  std::optional<std::uint32_t> jobs{};
  StopToken stop{};

  // What it leaves.
  std::optional<std::filesystem::path> out{};
  std::uint64_t passes_kept = 0;
  ProgressSink progress{};

  [[nodiscard]] std::filesystem::path out_folder() const { return out.value_or("heddle-out"); }
  // Without a seed, each call gives a new one.
  [[nodiscard]] std::uint64_t seed_or_new() const;
  [[nodiscard]] std::uint32_t jobs_or_cores() const;
};

// Takes an option as the user wrote it, such as "--rounds" and "1,000". A value that makes no sense
// is an Error that names the option. Returns whether it is an option of a request at all.
bool set_option(RunRequest& request, std::string_view option, const std::string& text);

// The same reading of a number, for an option that is no part of a request.
std::uint64_t count_option(std::string_view option, std::string_view text, std::uint64_t least,
                           std::uint64_t most);

}  // namespace heddle
