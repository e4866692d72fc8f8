// What heddle asks of the worker that runs inside a program, and what that answers. Both are files
// in a folder that the two share.
#pragma once

#include <filesystem>
#include <optional>

#include "campaign/request.hpp"
#include "core/finding.hpp"

namespace heddle::programs {

constexpr Seconds usual_program_time{10};
inline Seconds time_for(const RunRequest& request) {
  return request.time.value_or(request.runs ? Seconds::max() : usual_program_time);
}

constexpr const char* folder_variable = "HEDDLE_TASK";

struct Task {
  // It has the origin. If it has a schedule too, that is to be replayed.
  Trace trace;
  RunRequest request;  // Of which it keeps the strategy, the shard, the budget and the switches.
};

void save_task(const Task& task, const std::filesystem::path& folder);
Task load_task(const std::filesystem::path& folder);

// A later one replaces an earlier, so that a failure outlasts a worker that dies while shrinking
// it.
void save_answer(const Result& result, const std::filesystem::path& folder);
// Its finding has only the verdict and the message. Any `overrides` are told which lines have run.
std::optional<Result> load_answer(const std::filesystem::path& folder, Overrides* overrides);

void save_progress(std::uint64_t runs, const std::filesystem::path& folder);
std::uint64_t load_progress(const std::filesystem::path& folder);

// A trace of a program in which nothing has happened yet.
Trace empty_trace(Origin origin);

}  // namespace heddle::programs
