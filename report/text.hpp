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
  std::string repair{};            // What follows `heddle repair`, if that may help.
};

// Safe for a terminal, and with no newline.
std::string one_line(std::string_view text);

// "VIOLATED"
std::string verdict_word(Verdict verdict, bool colour);

// "rma-list/packed on machine rma", or a file's name.
std::string subject_of(const Result& result);

// Wrapped and indented, with a newline at its end.
std::string paragraph(const std::string& text, const std::string& lead = "  ",
                      std::size_t width = 100);

// Safe for a terminal, whatever the trace holds.
std::string result_text(const Result& result, const TextStyle& style = {});

}  // namespace heddle
