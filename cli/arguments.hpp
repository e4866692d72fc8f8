// What the user typed after a command's name. Each getter takes a flag's name, and gives nothing if
// it was left out. A value that makes no sense is an Error that names the flag.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "campaign/request.hpp"

namespace heddle::cli {

struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> flags;
  std::vector<std::string> words{};  // The whole command.

  [[nodiscard]] bool has(std::string_view flag) const { return flags.contains(flag); }
  [[nodiscard]] std::vector<std::string> all(std::string_view flag) const;
  // Of a flag that is given twice, the last counts.
  [[nodiscard]] std::optional<std::string> text(std::string_view flag) const;

  [[nodiscard]] std::optional<std::uint64_t> count(
      std::string_view flag, std::uint64_t least,
      std::uint64_t most = std::numeric_limits<std::uint64_t>::max()) const;

  // All the flags that are options of a run. An interrupt stops it.
  [[nodiscard]] RunRequest request() const;
};

}  // namespace heddle::cli
