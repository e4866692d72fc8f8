// EDN, Clojure's notation for data (github.com/edn-format/edn), to values.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"

namespace heddle {

// Keywords, symbols and characters become texts, and lists and sets become arrays. A map becomes an
// array of [key, value] pairs. Tags are dropped. What Clojure prints beyond EDN, such as a regular
// expression, becomes a text. Bad EDN is an Error that does not say where.
class EdnParser {
 public:
  explicit EdnParser(std::string_view text) : rest_{text}, counted_{text.data()} {}

  // Passes spaces, comments, tags and discarded values, and gives what comes next, or NUL.
  char peek() { return peek(0); }
  [[nodiscard]] bool at_end() const { return rest_.empty(); }
  // What follows the last thing that was read.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::size_t sets_read() const { return sets_read_; }
  bool take(char sign);
  // A keyword without its colon, or nothing if something else comes next.
  std::string_view keyword();
  Value value(ValuePool& pool) { return value(pool, 1); }
  void skip_value();

  // The line that has been reached, from 1.
  std::uint32_t line();

 private:
  char peek(std::size_t depth);
  std::string_view token();
  Value value(ValuePool& pool, std::size_t depth);
  Value collection(ValuePool& pool, std::size_t depth);
  Value string(ValuePool& pool);
  Value verbatim(ValuePool& pool);
  void unescape();

  std::string_view rest_;
  const char* counted_;  // Where `line_` was counted up to.
  std::uint32_t line_ = 1;
  std::size_t sets_read_ = 0;
  std::string characters_;
  ValuePool skipped_;
};

}  // namespace heddle
