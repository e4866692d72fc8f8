#include "report/source.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>

#include "base/text.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t lines_around = 4;

// A trace may be someone else's, and the page may be mailed. So only source files are quoted, and
// only from below the folders.
std::optional<fs::path> find(const fs::path& path, const Folders& folders) {
  constexpr std::array sources{".cpp", ".hpp", ".cc", ".hh",  ".cxx", ".h",
                               ".cu",  ".cuh", ".c",  ".f90", ".F90"};
  if (std::ranges::count(sources, path.extension()) == 0) return std::nullopt;
  std::vector<fs::path> ends;
  for (auto part = path.end(); part != path.begin() && ends.size() < 64;) {
    if (*--part == ".." || part->has_root_path()) break;
    ends.insert(ends.begin(), ends.empty() ? *part : *part / ends.front());
  }
  for (const fs::path& end : ends) {
    for (const fs::path& folder : folders) {
      std::error_code missing;
      if (fs::is_regular_file(folder / end, missing)) return folder / end;
    }
  }
  return std::nullopt;
}

}  // namespace

Quote quote(Site site, const Folders& folders) {
  Quote quoted{std::max(site.line, lines_around + 1) - lines_around};
  std::ifstream file{find(site.file, folders).value_or("")};
  std::string line;
  for (std::uint64_t n = 1;
       n <= std::uint64_t{site.line} + lines_around && std::getline(file, line); ++n) {
    if (line.ends_with('\r')) line.pop_back();
    if (n >= quoted.first) quoted.lines.push_back(abridged(line, 120));
  }
  return quoted;
}

}  // namespace heddle
