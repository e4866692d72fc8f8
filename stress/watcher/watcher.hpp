// Runs a program under the preloaded library, and has its calls judged.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/deadline.hpp"
#include "core/finding.hpp"
#include "heddle/settings.hpp"

namespace heddle::watcher {

struct Watch {
  std::vector<std::string> command;
  Origin origin;  // With the settings and the seed.
  bool delays = false;
  Deadline deadline{};
  std::filesystem::path out{};
};

std::vector<Parameter> parameters();

Result watch(const Watch& watch);

// For the journals of a watch that was itself killed.
Result recover(const std::filesystem::path& folder);

}  // namespace heddle::watcher
