// Reads histories and traces, in any format (docs/guides/histories.md, docs/reference/traces.md).
#pragma once

#include <string>
#include <string_view>

#include "base/input.hpp"
#include "core/trace.hpp"
#include "traces/reading.hpp"

namespace heddle {

// Bad input is an Error that starts with its line; a trace from a later release is Unavailable.
Reading read_history(Input input, const ReadOptions& options);

inline Trace parse_trace(std::string bytes) {
  return read_history(Input{std::move(bytes)}, {}).trace;
}

// Whether it is CSV with the header of a history, and not some other table.
bool is_csv_history(const Input& input);

}  // namespace heddle
