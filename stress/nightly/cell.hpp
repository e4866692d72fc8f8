// Runs one cell of a night, and keeps its result.
#pragma once

#include <filesystem>

#include "stress/nightly/night.hpp"

namespace heddle::nightly {

// In a cell's folder.
namespace files {
constexpr const char* result = "result.json";
constexpr const char* page = "page.html";
constexpr const char* log = "log";
constexpr const char* traces = "traces";
constexpr const char* precedent = "baseline.jsonl";
}  // namespace files

std::vector<std::filesystem::path> trace_folders(const std::filesystem::path& night);

std::filesystem::path own_binary();
// Only one binary ever compares these.
std::string hash_of(const std::string& bytes);

// It is an Error unless this is the binary that began the night.
void require_same_binary(const Night& night);

// All of a cell's command but for where its output goes.
Words command_of(const Night& night, std::size_t cell);

// The longest that a cell can take, with launches, shrinking and its page.
Seconds longest_time_of(const Cell& cell);

// Whether it has a verdict that another try would not improve on: `holds` or `violated`.
bool is_finished(const Night& night, std::size_t cell);

// Does nothing if it is finished. If the cell leaves no result, its log says why.
void run_cell(const Night& night, std::size_t cell);

}  // namespace heddle::nightly
