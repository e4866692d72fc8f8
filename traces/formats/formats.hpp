// The formats that heddle reads, one file each. The table is in reader.cpp.
#pragma once

#include <string_view>

#include "base/input.hpp"
#include "core/trace.hpp"

namespace heddle {

struct Format {
  const char* name;
  bool (*recognises)(std::string_view preview);
  Trace (*read)(Input& input);
};

Format json_format();
Format edn_format();
Format jepsen_log_format();

}  // namespace heddle
