// Small helpers for the words in messages and files.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// All of `text` as a decimal integer that fits in T.
template <class T>
std::optional<T> parse_integer(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

bool equal_ignoring_case(std::string_view a, std::string_view b);

// For the start of a sentence.
std::string capitalised(std::string text);

// A JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_quote(std::string_view text);

// Safe for a terminal: control characters other than newlines are spelled out.
std::string printable(std::string_view text);

// At most about `limit` bytes, with an ellipsis if it was cut.
std::string abridged(std::string_view text, std::size_t limit = 60);

// One word for a POSIX shell.
std::string shell_quote(std::string_view text);
// A command as it would be typed.
std::string shell_line(const std::vector<std::string>& words);

// "1,024"
std::string grouped(std::uint64_t number);
// "1 round", "1,024 rounds"
std::string counted(std::uint64_t count, std::string_view noun);
// A part of a whole, to one figure: "30%", or "1 part in 4,000".
std::string part_text(double part);
// "a, b or c"
std::string listed(const std::vector<std::string>& items, std::string_view conjunction);

// "no spec named 'lst'; did you mean 'list'?"
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known);

// The `name` of each of `items`.
template <class Items>
std::vector<std::string> names_of(const Items& items) {
  std::vector<std::string> names;
  names.reserve(std::size(items));
  for (const auto& item : items) names.emplace_back(item.name);
  return names;
}

}  // namespace heddle
