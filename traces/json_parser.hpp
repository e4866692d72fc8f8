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

// Owns a text, and parses parts of it. Bad JSON is an Error that says what is wrong but not where.
class JsonParser {
 public:
  static constexpr std::size_t max_depth = 64;

  // A byte-order mark is dropped.
  JsonParser(std::string text, ValuePool& pool);
  ~JsonParser();

  [[nodiscard]] std::string_view text() const { return view_; }

  // `part` lies within text(), and is one object.
  const std::vector<JsonField>& fields(std::string_view part);
  // What `fields` last gave, as one value.
  Value object();
  // How far into text() `fields` got before it failed.
  [[nodiscard]] std::size_t line_reached() const;

 private:
  class Impl;

  std::string text_;
  std::string_view view_;
  std::unique_ptr<Impl> impl_;
};

}  // namespace heddle
