// Writes traces in the format of docs/reference/traces.md.
#pragma once

#include <filesystem>
#include <string>

#include "core/trace.hpp"

namespace heddle {

constexpr int trace_format_version = 1;

// `trace` came from a run, so it has an origin and a layout.
std::string format_trace(const Trace& trace);

// Saves it in `folder`, under a name made of its protocol and its contents, and returns the path.
std::filesystem::path save_trace(const Trace& trace, const std::filesystem::path& folder);

}  // namespace heddle
