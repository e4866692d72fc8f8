// Runs one cell of a nightly run, and keeps its result.
#pragma once

#include <optional>
#include <string>

#include "campaign/nightly/folder.hpp"
#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

// Only one binary ever compares these.
std::string hash_of(const std::string& bytes);

// It is an Error unless this is the binary that began the nightly run.
void require_same_binary(const NightlyRun& run);

// All of a cell's command but for where its output goes.
Words command_of(const NightlyRun& run, std::size_t cell);

// The longest that a cell can take, with launches, shrinking and its page.
Seconds longest_time_of(const Cell& cell);

// Whether it has a verdict that another try would not improve on: `holds` or `violated`.
bool is_finished(const NightlyRun& run, std::size_t cell);

// Does nothing if it is finished. If the cell leaves no result, its log says why. A result that
// cannot be written is an Error, and stays in `unsaved`.
void run_cell(const NightlyRun& run, std::size_t cell, StopToken stop,
              std::optional<std::string>& unsaved);

// Of each cell that was violated, if it lacks one.
void make_pages(const NightlyRun& run, StopToken stop);

}  // namespace heddle::nightly
