// The names in the folder of a nightly run. docs/guides/nightly.md has the layout.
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
constexpr const char* log_as_text = "log.txt";  // The same file, by a name that browsers open.
constexpr const char* traces = "traces";
constexpr const char* precedent = "baseline.jsonl";
}  // namespace files

// "cells/0007/traces/a.jsonl", if `page` is that cell's page. Otherwise it is empty.
inline std::filesystem::path path_within_run(const std::filesystem::path& trace,
                                             const std::filesystem::path& page) {
  std::error_code missing;
  const auto cell = weakly_canonical(absolute(page, missing), missing).parent_path();
  const auto own = weakly_canonical(absolute(trace, missing), missing).lexically_relative(cell);
  const bool is_of_a_cell = page.filename() == files::page &&
                            cell.parent_path().filename() == "cells" && !own.empty() &&
                            *own.begin() == files::traces;
  return is_of_a_cell ? "cells" / cell.filename() / own : "";
}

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
