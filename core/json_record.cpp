#include "core/json_record.hpp"

namespace heddle {

void reject_field(std::string_view name, std::string_view wanted, Value found) {
  throw Error{fmt::format("\"{}\" must be {}, but is {}", abridged(name), wanted,
                          found.is_absent() ? "missing" : describe(found))};
}

Record::Record(std::string_view what, Value object) : object_{object} {
  if (object.type() != Value::Type::object) reject_field(what, "an object", object);
}

std::string_view Record::text(std::string_view name) const {
  const Value value = (*this)[name];
  if (value.type() != Value::Type::text) reject_field(name, "a string", value);
  return value.text();
}

bool Record::flag(std::string_view name) const {
  const Value value = (*this)[name];
  if (has(name) && value.type() != Value::Type::boolean) reject_field(name, "true or false", value);
  return value.is_true();
}

std::string Record::optional_text(std::string_view name) const {
  return has(name) ? std::string{text(name)} : "";
}

std::span<const Value> Record::array(std::string_view name) const {
  const Value value = (*this)[name];
  if (has(name) && value.type() != Value::Type::array) reject_field(name, "an array", value);
  return value.items();
}

Facts Record::texts(std::string_view name) const {
  if (!has(name)) return {};
  const Value object = Record{name, (*this)[name]}.object_;
  Facts found;
  for (std::size_t i = 0; i < object.items().size(); i += 2) {
    const Value value = object[i + 1];
    if (value.type() != Value::Type::text) reject_field(object[i].text(), "a string", value);
    found.emplace(object[i].text(), value.text());
  }
  return found;
}

}  // namespace heddle
