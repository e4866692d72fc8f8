// Files, with every failure as an Error that names the path.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace heddle {

std::string read_file(const std::filesystem::path& path);

// The file appears by rename, whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Makes the folder if it is missing, and proves that a file can be written in it.
void ensure_writable(const std::filesystem::path& folder);

}  // namespace heddle
