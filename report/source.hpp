// The lines of source around a step.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "heddle/address.hpp"

namespace heddle {

using Folders = std::vector<std::filesystem::path>;

struct Quote {
  std::uint32_t first = 0;  // The number of the first line.
  std::vector<std::string> lines{};
};

// Looks in each folder for the site's path, and then for ever shorter ends of it, since a trace may
// come from another machine. There are no lines if the file is nowhere.
Quote quote(Site site, const Folders& folders);

}  // namespace heddle
