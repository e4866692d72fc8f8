// The formats that heddle reads, one file each. The table is in reader.cpp.
#pragma once

#include <string_view>

#include "base/input.hpp"
#include "traces/reading.hpp"

namespace heddle {

struct Format {
  const char* name;
  bool (*recognises)(std::string_view preview);
  Reading (*read)(Input& input, const ReadOptions& options);
};

Format json_format();
Format csv_format();
Format edn_format();
Format jepsen_log_format();

// Whether some line is the :invoke of a Jepsen log.
bool has_a_logged_call(std::string_view text);

}  // namespace heddle
