// What this process runs on, and where it was installed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace heddle {

std::string host_name();

// The cores that this process may use, which in a batch job are fewer than the node has.
std::uint32_t usable_cores();

const std::filesystem::path& own_binary();
// The folder that holds the binary's `bin`: an installation's prefix, or a build folder.
std::filesystem::path own_prefix();
// A file of lib/heddle: beside this binary, or else where heddle was installed or built.
std::optional<std::filesystem::path> installed_library(const std::string& name);

}  // namespace heddle
