// A new folder that is removed with all that is in it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"

namespace heddle {

struct ScratchFolder {
  // Its name is `prefix` and a few random letters.
  ScratchFolder(const std::filesystem::path& parent, const std::string& prefix) {
    ensure_writable(parent);
    auto name = (std::filesystem::absolute(parent) / (prefix + "XXXXXX")).string();
    if (mkdtemp(name.data()) == nullptr)
      throw system_error("cannot make a folder in " + parent.string());
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code left_behind;
    if (!is_kept) std::filesystem::remove_all(path, left_behind);
  }

  std::filesystem::path path;
  bool is_kept = false;
};

}  // namespace heddle
