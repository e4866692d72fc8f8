// Runs a source or an instrumented executable as it stands. It runs in a process of its own, so
// that whatever it does to its memory, there is a result.
#pragma once

#include <filesystem>
#include <string>

#include "campaign/request.hpp"
#include "core/finding.hpp"

namespace heddle::programs {

// Those that a run of a program can be given, beyond its spec's.
std::vector<Parameter> program_parameters(bool is_stress, bool with_cuda);

// Compiles a source into `folder`, for a run with this origin.
std::filesystem::path executable_of(const std::filesystem::path& file, const Origin& origin,
                                    const RunRequest& request, const std::filesystem::path& folder);

Origin origin_to_explore(const std::filesystem::path& file, const RunRequest& request);
Result explore_program(const std::filesystem::path& file, const RunRequest& request);
Result stress_program(const std::filesystem::path& file, const RunRequest& request);
Result replay_program(const Trace& trace, const RunRequest& request);

// What a trace keeps of the request.
Facts facts_of(const RunRequest& request);
// The request, with what the trace has in place of what it lacks. A trace may be someone else's, so
// it is an Error if its flags could make a compiler run anything.
RunRequest with_facts_of(const Trace& trace, RunRequest request);

}  // namespace heddle::programs
