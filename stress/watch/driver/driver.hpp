// Runs a program under the preloaded library, until it ends or has to be stopped.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "core/trace.hpp"

namespace heddle::watch {

struct Watch {
  std::vector<std::string> command;
  Origin origin;  // With the settings.
  bool delays = false;
  std::uint64_t delay_seed = 0;
  Deadline deadline{};
  std::filesystem::path journals{};  // The folder for the ranks' journals. It is absolute.
  Facts environment{};
  std::optional<int> output{};  // A descriptor for all that it prints, in place of heddle's own.
};

// Reads the journals while the program runs.
struct Observer {
  // A number that changes whenever a rank has recorded something.
  std::function<std::uint64_t()> progress;
  // Why the program should be stopped, now that it has recorded nothing for this long.
  std::function<std::optional<Fault>(const WaitClock& quiet)> suspect;
};

struct Outcome {
  std::optional<Fault> stopped;  // Why heddle stopped it, if it did.
  Ending ending;
};

std::vector<Parameter> parameters();

// Makes the folder, and proves that a rank's journal can be written in it.
void ensure_room(const std::filesystem::path& journals);

Outcome run(const Watch& watch, const Observer& observer);

}  // namespace heddle::watch
