// Reads back the JSON that a nightly run keeps.
#pragma once

#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"
#include "core/json_parser.hpp"

namespace heddle::nightly {

inline Value parse_object(std::string_view text, ValuePool& pool) {
  JsonParser parser{pool};
  parser.fields(text);
  return parser.object();
}

inline Value read_object(const std::filesystem::path& file, ValuePool& pool) {
  const auto text = read_file(file);
  try {
    return parse_object(text, pool);
  } catch (const Error& error) {
    throw Error{file.string() + " is damaged: " + error.what()};
  }
}

inline std::string text_of(Value object, std::string_view field) {
  return std::string{object.field(field).text()};
}

}  // namespace heddle::nightly
