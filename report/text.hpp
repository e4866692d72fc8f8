// A result for a person: the verdict, why, the steps that matter, and what to type next.
#pragma once

#include <optional>
#include <string>

#include "core/finding.hpp"
#include "report/excerpt.hpp"

namespace heddle {

struct TextStyle {
  std::optional<Excerpt>
      shown{};                // What the reader asked for. By default, what explains a failure.
  bool shows_passes = false;  // Whether a trace that did not fail is shown too.
  bool colour = false;
  std::size_t width = 120;         // At least 40.
  std::string program = "heddle";  // As the user calls it.
};

// Safe for a terminal, whatever the trace holds.
std::string result_text(const Result& result, const TextStyle& style = {});

}  // namespace heddle
