#include "traces/formats/edn_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/input.hpp"
#include "base/text.hpp"

namespace heddle {
namespace {

bool is_space(char c) { return c == ' ' || c == ',' || (c >= '\t' && c <= '\r'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool ends_token(char c) {
  return is_space(c) || c == '(' || c == ')' || c == '[' || c == ']' || c == '{' || c == '}' ||
         c == '"' || c == ';';
}

// Any other '#' starts a tag, or discards a value.
bool starts_a_value(std::string_view hash) {
  return hash.substr(1, 1).find_first_of("{#\"'<") == 0;
}

void require_shallow(std::size_t depth) {
  if (depth > max_nesting) throw Error{fmt::format("values nest more than {} deep", max_nesting)};
}

void require_short(std::size_t bytes) {
  if (bytes > max_line) throw Error{"a value is longer than the limit of 16 MiB"};
}

Value atom(std::string_view token, ValuePool& pool) {
  if (const auto integer = parse_integer<std::int64_t>(token)) return pool.integer(*integer);
  if (token == "nil") return Value::null();
  if (token == "true" || token == "false") return Value::of(token == "true");
  if (token[0] == ':' || token[0] == '\\') return pool.text(token.substr(1));
  if (is_digit(token[0]) || token[0] == '-' || token[0] == '+') {
    const bool has_suffix = token.ends_with('N') || token.ends_with('M');
    const auto number = Decimal::parse(token.substr(0, token.size() - (has_suffix ? 1 : 0)));
    if (number) return pool.number(*number);
  }
  return pool.text(token);
}

void append_utf8(std::string& text, std::uint32_t code) {
  const unsigned trailing =
      (code >= 0x80 ? 1U : 0U) + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  const unsigned lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
  text += static_cast<char>(lead | code >> (6 * trailing));
  for (auto n = trailing; n-- > 0;) text += static_cast<char>(0x80U | ((code >> (6 * n)) & 0x3FU));
}

// Takes "\u12AB" from the front of `text`.
std::uint32_t take_code_unit(std::string_view& text) {
  std::uint32_t code = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr != text.data() + 6) {
    throw Error{"a string has a bad \\u escape"};
  }
  text.remove_prefix(6);
  return code;
}

}  // namespace

char EdnParser::peek(std::size_t depth) {
  while (!rest_.empty()) {
    const char next = rest_[0];
    if (is_space(next)) {
      rest_.remove_prefix(1);
    } else if (next == ';') {
      rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    } else if (next != '#' || starts_a_value(rest_)) {
      return next;
    } else if (rest_.starts_with("#_")) {
      rest_.remove_prefix(2);
      value(skipped_, depth + 1);
    } else {
      token();
    }
  }
  return '\0';
}

bool EdnParser::take(char sign) {
  if (peek() != sign) return false;
  rest_.remove_prefix(1);
  return true;
}

std::string_view EdnParser::keyword() { return peek() == ':' ? token().substr(1) : ""; }

std::uint32_t EdnParser::line() {
  const std::string_view passed{std::exchange(counted_, rest_.data()), rest_.data()};
  for (auto at = passed.find('\n'); at != std::string_view::npos; at = passed.find('\n', at + 1)) {
    ++line_;
  }
  return line_;
}

std::string_view EdnParser::token() {
  // A character may be one that would end any other token.
  std::size_t length = std::min<std::size_t>(rest_[0] == '\\' ? 2 : 1, rest_.size());
  while (length < rest_.size() && !ends_token(rest_[length])) ++length;
  require_short(length);
  const auto found = rest_.substr(0, length);
  rest_.remove_prefix(length);
  return found;
}

void EdnParser::skip_value() {
  skipped_.clear();
  value(skipped_);
}

Value EdnParser::value(ValuePool& pool, std::size_t depth) {
  require_shallow(depth);
  const char next = peek(depth);
  if (at_end()) throw Error{"the text ends where a value should be; is it cut short?"};
  if (next == '"') return string(pool);
  if (rest_.starts_with("#\"") || rest_.starts_with("#<")) return verbatim(pool);
  if (next == '(' || next == '[' || next == '{' || rest_.starts_with("#{")) {
    return collection(pool, depth);
  }
  if (ends_token(next)) throw Error{fmt::format("expected a value, but found '{}'", next)};
  return atom(token(), pool);
}

Value EdnParser::collection(ValuePool& pool, std::size_t depth) {
  const char opener = rest_[0];
  const char closer = opener == '(' ? ')' : opener == '[' ? ']' : '}';
  const auto size_before = rest_.size();
  rest_.remove_prefix(opener == '#' ? 2 : 1);
  if (opener == '#') ++sets_read_;
  std::vector<Value> items;
  while (peek(depth) != closer) {
    items.push_back(value(pool, depth + 1));
    if (opener == '{') {
      const std::array pair{items.back(), value(pool, depth + 1)};
      items.back() = pool.array(pair);
    }
    require_short(size_before - rest_.size());
  }
  rest_.remove_prefix(1);
  // Equal sets and maps must become equal arrays.
  if (closer == '}') std::ranges::sort(items, {}, &Value::hash);
  return pool.array(items);
}

Value EdnParser::string(ValuePool& pool) {
  const auto opening = rest_;
  characters_.clear();
  for (rest_.remove_prefix(1);; unescape()) {
    const auto stop = std::ranges::find_if(rest_, [](char c) { return c == '"' || c == '\\'; });
    const auto length = static_cast<std::size_t>(stop - rest_.begin());
    require_short(characters_.size() + length);
    characters_ += rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (rest_.starts_with('"')) break;
    if (rest_.size() < 2) {
      rest_ = opening;
      throw Error{"a string does not end; is it cut short?"};
    }
  }
  rest_.remove_prefix(1);
  return pool.text(characters_);
}

// A regular expression, #"\d", has escapes of its own. An object, #<Atom@1f 3>, may hold others.
Value EdnParser::verbatim(ValuePool& pool) {
  const bool is_regex = rest_[1] == '"';
  std::size_t at = 2;
  for (std::size_t depth = 1; depth > 0; ++at) {
    if (at >= rest_.size()) throw Error{"a string does not end; is it cut short?"};
    require_short(at);
    if (is_regex && rest_[at] == '\\') {
      ++at;
    } else if (rest_[at] == (is_regex ? '"' : '>')) {
      --depth;
    } else if (!is_regex && rest_.substr(at).starts_with("#<")) {
      ++depth;
    }
  }
  const auto text = rest_.substr(0, at);
  rest_.remove_prefix(at);
  return pool.text(text);
}

void EdnParser::unescape() {
  constexpr std::string_view letters = "tnrbf\"\\";
  constexpr std::string_view meanings = "\t\n\r\b\f\"\\";
  if (const auto at = letters.find(rest_[1]); at != std::string_view::npos) {
    characters_ += meanings[at];
    rest_.remove_prefix(2);
    return;
  }
  if (rest_[1] != 'u') throw Error{"a string has an unknown escape"};
  auto code = take_code_unit(rest_);
  if (code >> 10U == 0x36U) {
    code = 0x10000U + ((code & 0x3FFU) << 10U) + (take_code_unit(rest_) & 0x3FFU);
  }
  append_utf8(characters_, code);
}

}  // namespace heddle
