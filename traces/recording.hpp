// From what a program recorded through heddle/record.h to a history.
#pragma once

#include <filesystem>

#include "core/trace.hpp"

namespace heddle {

bool holds_recording(const std::filesystem::path& folder);

// The history, with all timestamps on one clock. It is an Error if the processes read
// different clocks and recorded no barrier.
Trace read_recording(const std::filesystem::path& folder);

}  // namespace heddle
