// The text of a file, a pipe or a string, unpacked if it is compressed, and read piece by piece.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/compression.hpp"
#include "base/error.hpp"

namespace heddle {

// The stated limits of every format.
constexpr std::size_t max_line = std::size_t{16} << 20U;
constexpr std::size_t max_nesting = 64;
constexpr std::uint64_t default_memory_limit = std::uint64_t{2} << 30U;

// There is more text than the memory limit allows: `inconclusive`.
class TooLarge : public Error {
 public:
  using Error::Error;
};

// A byte-order mark is dropped, and lines may end in LF, CRLF or CR. Each view is followed by a
// line feed, which a scanner may stop at, and lasts until the next call.
class Input {
 public:
  explicit Input(std::string bytes, std::uint64_t limit = default_memory_limit);
  // "-" is the standard input.
  static Input open(const std::filesystem::path& path, std::uint64_t limit = default_memory_limit);

  // Enough of what comes next to tell its format.
  [[nodiscard]] std::string_view preview() const { return unread(); }
  // The size of the file, or 0 if it has none.
  [[nodiscard]] std::uint64_t size_hint() const { return size_hint_; }

  // Without its line feed. It is an Error if it has more than `longest` bytes.
  std::optional<std::string_view> line(std::size_t longest = max_line);
  // Of the line that was given last.
  [[nodiscard]] std::uint32_t line_number() const { return line_number_; }
  std::string_view rest();

 private:
  Input(ByteSource source, std::uint64_t size_hint, std::uint64_t limit);

  [[nodiscard]] std::string_view unread() const { return {&buffer_[begin_], end_ - begin_}; }
  bool read_more();
  void turn_cr_into_lf(std::size_t from);

  ByteSource source_;
  std::uint64_t size_hint_;
  std::uint64_t allowed_;  // How many more bytes may be read.
  std::string buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::uint32_t line_number_ = 0;
  bool lines_end_in_cr_ = false;
};

[[noreturn]] void reject_line(std::uint64_t line, std::string_view cause);

// Puts the line in front of any Error that `work` throws.
template <class Work>
void at_line(std::uint32_t line, Work work) {
  try {
    work();
  } catch (const Error& error) {
    reject_line(line, error.what());
  }
}

}  // namespace heddle
