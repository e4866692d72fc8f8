// A plan file, as it was written. docs/reference/plans.md has the format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "campaign/nightly/nightly_run.hpp"

namespace heddle::nightly {

// A value, and its line for the message if it turns out to be wrong.
struct Written {
  std::string text;
  std::uint32_t line = 0;
};

// A parameter or a flag, and the values to try.
struct Variation {
  std::string name;
  std::vector<Written> values;
};

// One [[explore]], [[stress]] or [[watch]]. Its cells are all combinations of what it lists.
struct Block {
  std::string command;
  std::uint32_t line = 0;
  std::string label{};
  std::vector<Written> protocols{};
  std::vector<Written> machines{};
  std::vector<Written> programs{};       // In place of protocols. Their paths are whole.
  std::vector<Written> program_words{};  // The flags that all its cells have, and any arguments.
  std::string watched{};                 // The command of a [[watch]], as it was written.
  std::vector<Written> backends{};
  std::vector<Written> sizes{};
  std::vector<Variation> settings{};
  std::vector<Variation> flags{};
  std::optional<Seconds> time{};
  bool is_optional = false;
  bool requires_canaries = false;
  Allocation allocation{};
};

struct Plan {
  std::filesystem::path file;
  std::string text{};
  std::optional<Seconds> time{};
  std::uint32_t time_line = 1;
  Facts environment{};
  Allocation allocation{};
  std::vector<Block> blocks{};
  std::vector<Waiver> waivers{};
  std::vector<Written> waived_cells{};

  [[nodiscard]] Error mistake(std::uint32_t line, const std::string& what) const {
    return Error{file.string() + ": line " + std::to_string(line) + ": " + what};
  }
};

// A mistake is an Error that names its line.
Plan read_plan(const std::filesystem::path& file);

}  // namespace heddle::nightly
