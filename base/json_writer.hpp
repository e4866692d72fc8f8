// Builds one JSON object, with its fields in the order that they are added.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace heddle {

class JsonObject {
 public:
  // `json` is already JSON.
  JsonObject& raw(std::string_view name, std::string_view json) {
    if (!fields_.empty()) fields_ += ',';
    fields_.append(json_quote(name)).append(1, ':').append(json);
    return *this;
  }

  JsonObject& add(std::string_view name, std::string_view text) {
    return raw(name, json_quote(text));
  }
  template <std::integral T>
  JsonObject& add(std::string_view name, T value) {
    if constexpr (std::same_as<T, bool>) return raw(name, value ? "true" : "false");
    return raw(name, std::to_string(value));
  }
  JsonObject& add(std::string_view name, const JsonObject& object) {
    return raw(name, object.text());
  }

  // Each of these adds nothing where there is nothing.
  template <class T>
  requires requires(T value) { value.json(); }
  JsonObject& add(std::string_view name, T value) {
    return value.is_absent() ? *this : raw(name, value.json());
  }
  template <class T>
  JsonObject& add(std::string_view name, const std::optional<T>& value) {
    return value ? add(name, *value) : *this;
  }
  JsonObject& add_if_any(std::string_view name, std::string_view text) {
    return text.empty() ? *this : add(name, text);
  }

  // Adds each field of `other`.
  JsonObject& add_fields(const JsonObject& other) {
    if (!fields_.empty() && !other.fields_.empty()) fields_ += ',';
    fields_ += other.fields_;
    return *this;
  }

  [[nodiscard]] std::string text() const { return '{' + fields_ + '}'; }

 private:
  std::string fields_;
};

// `to_json` gives the JSON of one item.
template <class Items, class ToJson>
std::string json_array(const Items& items, ToJson to_json) {
  std::string out = "[";
  for (const auto& item : items) {
    if (out.size() > 1) out += ',';
    out += to_json(item);
  }
  return out + ']';
}

// Of a map from names to texts.
template <class Map>
JsonObject json_texts(const Map& texts) {
  JsonObject object;
  for (const auto& [name, text] : texts) object.add(name, text);
  return object;
}

}  // namespace heddle
