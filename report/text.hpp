// A result for a person: the verdict, why, the steps that matter, and what to type next.
#pragma once

#include <cstdint>
#include <string>

#include "core/finding.hpp"

namespace heddle {

struct TextStyle {
  // What is shown of the trace. `brief` shows an excerpt unless the trace holds.
  enum class Detail : std::uint8_t { brief, excerpt, everything };

  Detail detail = Detail::brief;
  bool colour = false;
  std::string program = "heddle";  // As the user calls it.
};

// Safe for a terminal, whatever the trace holds.
std::string result_text(const Result& result, const TextStyle& style = {});

}  // namespace heddle
