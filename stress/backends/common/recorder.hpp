// One worker's journal. Only that worker writes to it, so recording orders nothing.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "stress/backends/common/records.hpp"

namespace heddle::common {

class Recorder {
 public:
  // Empties the journal. The first call makes it.
  void restart(const std::filesystem::path& path);

  template <journal::Record T>
  void add(const T& record, journal::Bytes tail = {}) {
    if (!writer_.append(record, tail)) [[unlikely]] {
      quit_unwritten();
    }
  }
  // `text` is a string literal.
  TextId intern(const char* text);

  // Makes the journal visible to other hosts.
  void publish();

 private:
  [[noreturn]] void quit_unwritten() const;

  std::filesystem::path path_;
  journal::Writer writer_;
  std::vector<const char*> texts_;
};

}  // namespace heddle::common
