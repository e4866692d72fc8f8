// The names in the folder of a nightly run. docs/nightly.md has the layout.
#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

namespace heddle::nightly {

// In a cell's folder.
namespace files {
constexpr const char* result = "result.json";
constexpr const char* room = ".room";  // Holds the disk space for the result.
constexpr const char* page = "page.html";
constexpr const char* log = "log";
constexpr const char* traces = "traces";
constexpr const char* precedent = "baseline.jsonl";
}  // namespace files

inline std::vector<std::filesystem::path> trace_folders(const std::filesystem::path& run) {
  std::vector<std::filesystem::path> folders;
  std::error_code has_no_cells;
  for (const auto& cell : std::filesystem::directory_iterator{run / "cells", has_no_cells}) {
    if (std::filesystem::exists(cell.path() / files::traces))
      folders.push_back(cell.path() / files::traces);
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace heddle::nightly
