#include "frontends/litmus/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/input.hpp"
#include "base/text.hpp"
#include "heddle/address.hpp"

namespace heddle::litmus {
namespace {

constexpr std::string_view spaces = " \t\r\n\f\v";

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

bool is_of_a_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || byte >= 0x80 || letter == '_' || letter == '.';
}

}  // namespace

void Tokens::skip(std::size_t size) {
  const auto skipped = rest_.substr(0, size);
  line_ += static_cast<std::uint32_t>(std::ranges::count(skipped, '\n'));
  rest_.remove_prefix(skipped.size());
}

bool Tokens::skip_between(std::string_view open, std::string_view close) {
  if (!rest_.starts_with(open)) return false;
  const auto end = rest_.find(close, open.size());
  if (end == std::string_view::npos && close != "\n") reject("this comment is never closed");
  skip(std::min(end, rest_.size()) + close.size());
  return true;
}

void Tokens::advance() {
  do {
    skip(rest_.find_first_not_of(spaces));
  } while (skip_between("\"", "\"") || skip_between("(*", "*)") || skip_between("//", "\n"));
  std::size_t size = 1;
  if (!rest_.empty() && (is_of_a_word(rest_[0]) || rest_[0] == '-' || rest_[0] == '+')) {
    while (size < rest_.size() && is_of_a_word(rest_[size])) ++size;
  }
  for (const char* sign : {"==", "!=", "/\\", "\\/"}) {
    if (rest_.starts_with(sign)) size = 2;
  }
  next_ = rest_.substr(0, size);
  rest_.remove_prefix(next_.size());
}

bool Tokens::is(std::string_view token) const { return equal_ignoring_case(next_, token); }

bool Tokens::take(std::string_view token) {
  if (!is(token)) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!take(token)) reject_for_lack_of(fmt::format("'{}'", token));
}

std::string_view Tokens::word(std::string_view what) {
  const auto found = next_;
  if (found.empty() || !is_of_a_word(found[0])) reject_for_lack_of(what);
  advance();
  return found;
}

std::optional<std::int64_t> Tokens::take_number() {
  auto digits = next_;
  const bool is_negative = digits.starts_with('-');
  if (is_negative || digits.starts_with('+')) digits.remove_prefix(1);
  if (digits.empty() || !is_digit(digits[0])) return std::nullopt;
  const bool is_hex = equal_ignoring_case(digits.substr(0, 2), "0x");
  if (is_hex) digits.remove_prefix(2);
  Word size = 0;
  const auto* last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, size, is_hex ? 16 : 10);
  if (error != std::errc{} || end != last) reject_for_lack_of("an integer of 64 bits");
  advance();
  return static_cast<std::int64_t>(is_negative ? -size : size);
}

std::int64_t Tokens::number() {
  const auto found = take_number();
  if (!found) reject_for_lack_of("a number");
  return *found;
}

std::string_view Tokens::up_to_a_space() {
  const auto more = std::min(rest_.find_first_of(spaces), rest_.size());
  const std::string_view found{next_.data(), next_.size() + more};
  skip(more);
  advance();
  return found;
}

void Tokens::reject(std::string_view cause) const { reject_line(line_, cause); }

void Tokens::reject_for_lack_of(std::string_view what) const {
  reject(next_.empty() ? fmt::format("expected {}, but the file ends", what)
                       : fmt::format("expected {}, not '{}'", what, abridged(next_)));
}

}  // namespace heddle::litmus
