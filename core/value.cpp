#include "heddle/value.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace heddle {

Value Value::field(std::string_view name) const {
  if (type() != Type::object) return {};
  const auto parts = items();
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    if (equal_ignoring_case(parts[i].text(), name)) return parts[i + 1];
  }
  return {};
}

std::string Value::json() const {
  switch (type()) {
    case Type::absent:
    case Type::null: return "null";
    case Type::boolean: return is_true() ? "true" : "false";
    case Type::integer: return std::to_string(integer());
    case Type::decimal: return std::string{text()};
    case Type::text: return json_quote(text());
    case Type::array:
    case Type::object: break;
  }
  const bool is_object = type() == Type::object;
  std::string out = is_object ? "{" : "[";
  for (std::size_t i = 0; i < items().size(); ++i) {
    if (i > 0) out += is_object && i % 2 == 1 ? ':' : ',';
    out += items()[i].json();
  }
  return out + (is_object ? "}" : "]");
}

bool Value::has_contents_of(Value other) const {
  return type() == other.type() && integer() == other.integer() && text() == other.text() &&
         std::ranges::equal(items(), other.items());
}

}  // namespace heddle
