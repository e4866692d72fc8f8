// heddle's commands as functions, for tests. Link with heddle::testing.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "heddle/verdict.hpp"

namespace heddle {

struct Answer {
  Verdict verdict = Verdict::error;
  std::optional<Kind> kind{};          // If it is violated.
  std::optional<Coverage> coverage{};  // If it holds.
  std::string message{};
  std::string trace{};   // The file that was saved, if any.
  std::string report{};  // What the command would have printed,
  std::string json{};    // and with --json.

  [[nodiscard]] bool holds() const { return verdict == Verdict::holds; }
  [[nodiscard]] bool violated() const { return verdict == Verdict::violated; }
};

// Prints the report.
std::ostream& operator<<(std::ostream& out, const Answer& answer);

// `flags` are the command's own: {"--actors=3", "--time=1m"}. A mistake in them is an answer with
// the verdict `error`. Of several results, the answer is the one that decides the exit code.
Answer explore(const std::string& protocol, const std::vector<std::string>& flags = {});
Answer stress(const std::string& protocol, const std::vector<std::string>& flags = {});
Answer check(const std::string& file, const std::vector<std::string>& flags = {});

}  // namespace heddle
