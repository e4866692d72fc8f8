#include "base/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <limits>
#include <memory>
#include <utility>

namespace heddle {
namespace {

// Small enough to stay in the cache between being read and being parsed.
constexpr std::size_t piece = std::size_t{1} << 16U;

ByteSource source_of(std::string bytes) {
  return [bytes = std::move(bytes), used = std::size_t{0}](std::span<char> buffer) mutable {
    const auto count = bytes.copy(buffer.data(), buffer.size(), used);
    used += count;
    return count;
  };
}

ByteSource source_of(const std::filesystem::path& path) {
  std::FILE* opened = path == "-" ? stdin : std::fopen(path.c_str(), "rbe");
  if (opened == nullptr) throw system_error("cannot open " + path.string());
  const auto close = [](std::FILE* file) { return file == stdin ? 0 : std::fclose(file); };
  return [file = std::shared_ptr<std::FILE>{opened, close}, path](std::span<char> buffer) {
    const auto count = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) throw system_error("cannot read " + path.string());
    return count;
  };
}

}  // namespace

Input::Input(std::string bytes, std::uint64_t limit)
    : Input{source_of(std::move(bytes)), 0, limit} {}

Input Input::open(const std::filesystem::path& path, std::uint64_t limit) {
  std::error_code has_none;
  const auto size = std::filesystem::file_size(path, has_none);
  return {source_of(path), has_none ? 0 : std::min<std::uint64_t>(size, limit), limit};
}

Input::Input(ByteSource source, std::uint64_t size_hint, std::uint64_t limit)
    : source_{std::move(source)}, size_hint_{size_hint}, allowed_{limit} {
  read_more();
  if (is_compressed(unread())) {
    source_ = decompressing(std::string{unread()}, std::move(source_));
    end_ = 0;
    allowed_ = limit;
    while (end_ < piece && read_more()) continue;
  }
  if (unread().starts_with("\xEF\xBB\xBF")) begin_ += 3;
  if (unread().starts_with("\xFF\xFE") || unread().starts_with("\xFE\xFF")) {
    reject_line(1, "the file is UTF-16; save it as UTF-8");
  }
  if (unread().starts_with("\x1F\x8B")) {
    throw Error{"it is compressed with gzip; use zstd, or pipe it through zcat into '-'"};
  }
  const auto first_cr = unread().find('\r');
  lines_end_in_cr_ =
      first_cr < unread().size() - 1 && unread().find('\n') == std::string_view::npos;
  turn_cr_into_lf(begin_);
}

void Input::turn_cr_into_lf(std::size_t from) {
  if (lines_end_in_cr_) std::replace(&buffer_[from], &buffer_[end_], '\r', '\n');
}

bool Input::read_more() {
  buffer_.erase(0, begin_);
  end_ -= std::exchange(begin_, 0);
  if (buffer_.size() <= end_ + piece) buffer_.resize(end_ + piece + 1);
  const auto count = source_({&buffer_[end_], piece});
  if (count > allowed_ || line_number_ > std::numeric_limits<std::int32_t>::max()) {
    throw TooLarge{"The file holds more text than the memory limit (--memory)."};
  }
  allowed_ -= count;
  end_ += count;
  buffer_[end_] = '\n';
  turn_cr_into_lf(end_ - count);
  return count > 0;
}

std::optional<std::string_view> Input::line(std::size_t longest) {
  auto length = unread().find('\n');
  while (length == std::string_view::npos) {
    const auto searched = unread().size();
    const bool has_more = searched <= longest && read_more();
    if (!has_more && searched == 0) return std::nullopt;
    length = has_more ? unread().find('\n', searched) : searched;
  }
  ++line_number_;
  if (length > longest) {
    reject_line(line_number_, fmt::format("it is longer than the limit of {} MiB", longest >> 20U));
  }
  const auto line = unread().substr(0, length);
  begin_ = std::min(begin_ + length + 1, end_);
  return line;
}

std::string_view Input::rest() {
  buffer_.reserve(size_hint_ + 2 * piece);
  while (read_more()) continue;
  const auto text = unread();
  begin_ = end_;
  return text;
}

void reject_line(std::uint64_t line, std::string_view cause) {
  throw Error{fmt::format("line {}: {}", line, cause)};
}

}  // namespace heddle
