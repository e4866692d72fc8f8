// Reads histories and traces, in any format (docs/checking.md, docs/traces.md).
#pragma once

#include <string>
#include <string_view>

#include "base/input.hpp"
#include "core/trace.hpp"

namespace heddle {

// Without a `format`, the content tells. Bad input is an Error that starts with its line; a trace
// from a later release is Unavailable.
Trace read_trace(Input input, std::string_view format = "");

inline Trace parse_trace(std::string bytes) { return read_trace(Input{std::move(bytes)}); }

}  // namespace heddle
