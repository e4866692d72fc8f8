// What the user typed after a command's name. Each getter takes a flag's name, and gives nothing if
// it was left out. A value that makes no sense is an Error that names the flag.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/deadline.hpp"
#include "heddle/settings.hpp"

namespace heddle::cli {

struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] std::vector<std::string> all(std::string_view flag) const;
  // Of a flag that is given twice, the last counts.
  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const;

  // "1000", "1,000", "1_000" or "1e3"
  [[nodiscard]] std::optional<std::uint64_t> count(
      std::string_view flag, std::uint64_t least = 1,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;
  // "30s", "1.5", "500ms", "2m" or "8h"
  [[nodiscard]] std::optional<Seconds> duration(std::string_view flag) const;
  // "2G", "512MiB" or "1000000"
  [[nodiscard]] std::optional<std::uint64_t> bytes(std::string_view flag) const;
  // "on" or "off"
  [[nodiscard]] std::optional<bool> is_on(std::string_view flag) const;
  // `--jobs`, or one for each core.
  [[nodiscard]] std::uint32_t jobs() const;
  // Each `--set NAME=VALUE`.
  [[nodiscard]] Settings settings() const;
};

}  // namespace heddle::cli
