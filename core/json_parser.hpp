// JSON text to exact values.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/value_pool.hpp"

namespace heddle {

struct JsonField {
  std::string_view name;  // Valid until the parser is used again.
  Value value;
};

// Bad JSON is an Error that says what is wrong but not where.
class JsonParser {
 public:
  explicit JsonParser(ValuePool& pool);
  ~JsonParser();

  // `text` is one object.
  const std::vector<JsonField>& fields(std::string_view text);
  // `text` is one value of any type.
  Value value(std::string_view text);
  // What `fields` last gave, as one value.
  Value object();
  // The line of its text that `fields` had reached when it failed, from 1.
  [[nodiscard]] std::size_t line_reached() const;

 private:
  class Impl;

  std::string padded_;
  std::unique_ptr<Impl> impl_;
};

// It is an Error, with the line, unless `text` is UTF-8. It starts in `first_line`.
void require_utf8(std::string_view text, std::uint32_t first_line);

}  // namespace heddle
