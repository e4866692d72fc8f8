// The tokens of PTX: words, strings in quotes, and single signs.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include "base/error.hpp"
#include "base/text.hpp"

namespace heddle::ptx {

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_{text} { advance(); }

  // Empty at the end.
  [[nodiscard]] std::string_view next() const { return next_; }

  std::string_view take() {
    if (next_.empty()) refuse("more");
    const auto token = next_;
    advance();
    return token;
  }
  bool take(std::string_view token) {
    if (next_ != token) return false;
    advance();
    return true;
  }
  void expect(std::string_view token) {
    if (!take(token)) refuse(fmt::format("'{}'", token));
  }
  void skip_past(std::string_view token) {
    while (take() != token) {
    }
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw Error{fmt::format("line {} of the PTX has '{}' where {} should be",
                            std::count(text_.begin(), text_.begin() + at_, '\n') + 1,
                            abridged(next_), expected)};
  }

 private:
  static bool is_of_a_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' ||
           letter == '$' || letter == '%' || letter == '.';
  }
  [[nodiscard]] bool is_at(std::string_view start) const {
    return text_.substr(at_).starts_with(start);
  }
  void move_past(std::string_view end) {
    const auto found = text_.find(end, at_ + 1);
    at_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  void skip_blanks() {
    while (at_ < text_.size()) {
      if (is_at("//") || is_at("/*")) {
        move_past(is_at("//") ? "\n" : "*/");
      } else if (static_cast<unsigned char>(text_[at_]) <= ' ') {
        ++at_;
      } else {
        return;
      }
    }
  }

  // Directives may be written with no space between them, as in `.reg.b32`.
  void advance() {
    skip_blanks();
    const auto start = at_;
    if (is_at("\"")) {
      move_past("\"");
    } else if (at_ < text_.size() && is_of_a_word(text_[at_++])) {
      const auto ends_a_directive = [&] { return text_[start] == '.' && text_[at_] == '.'; };
      while (at_ < text_.size() && (is_of_a_word(text_[at_]) || is_at("::")) && !ends_a_directive())
        at_ += is_at("::") ? 2 : 1;
    }
    next_ = text_.substr(start, at_ - start);
  }

  std::string_view text_;
  std::size_t at_ = 0;
  std::string_view next_;
};

}  // namespace heddle::ptx
