// From what a program recorded through heddle/record.h to a history.
#pragma once

#include <filesystem>
#include <string>

namespace heddle {

bool holds_recording(const std::filesystem::path& folder);

// The history as JSON Lines, with all stamps on one clock. It is an Error if the processes read
// different clocks and recorded no barrier.
std::string history_in(const std::filesystem::path& folder);

}  // namespace heddle
