// Judges one stored trace or history, and writes it in the forms that were asked for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "campaign/request.hpp"
#include "core/finding.hpp"
#include "report/source.hpp"

namespace heddle {

struct Exports {
  std::optional<std::string> html{};
  std::optional<std::string> perfetto{};
  // For the page: where to look for sources first, and what the user calls heddle.
  std::vector<std::string> sources{};
  std::string program{};
};

// Where to look for a line of source.
Folders source_folders(Folders first);

// A file that is too large to read gives a result without a trace, and no export.
Result show_file(const std::string& file, const RunRequest& request, const Exports& exports);

}  // namespace heddle
