// One worker's journal. Only that worker writes to it, so recording orders nothing.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "stress/backends/common/records.hpp"

namespace heddle::common {

// Ends the worker with these words on stderr. The supervisor passes them on.
[[noreturn]] void quit(std::string_view last_words);

// The same where the surroundings are at fault. The supervisor puts `cause` in its own message.
[[noreturn]] void give_up(std::string_view cause);
constexpr std::string_view cause_marker = "heddle-worker cannot go on: ";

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
