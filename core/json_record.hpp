// Typed access to the fields of a JSON object. A missing or mistyped field is an Error that names
// it.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/text.hpp"
#include "core/names.hpp"
#include "heddle/value.hpp"

namespace heddle {

[[noreturn]] void reject_field(std::string_view name, std::string_view wanted, Value found);

template <std::integral T>
T as_integer(std::string_view name, Value value) {
  if (value.type() == Value::Type::integer && std::in_range<T>(value.integer())) {
    return static_cast<T>(value.integer());
  }
  // Past 63 bits a number is kept as its digits, and a seed is written as a string.
  if (const auto wide = parse_integer<T>(value.text()); wide && std::same_as<T, std::uint64_t>) {
    return *wide;
  }
  reject_field(name, "an integer in range", value);
}

class Record {
 public:
  // `what` names the object, in case it is none.
  Record(std::string_view what, Value object);

  [[nodiscard]] Value operator[](std::string_view name) const { return object_.field(name); }
  [[nodiscard]] bool has(std::string_view name) const { return !(*this)[name].is_absent(); }

  template <std::integral T>
  [[nodiscard]] T integer(std::string_view name) const {
    return as_integer<T>(name, (*this)[name]);
  }
  template <std::integral T>
  [[nodiscard]] T integer_or(std::string_view name, T fallback) const {
    return has(name) ? integer<T>(name) : fallback;
  }
  // Lives as long as the values do, and is followed by a NUL.
  [[nodiscard]] std::string_view text(std::string_view name) const;
  template <class Enum>
  [[nodiscard]] Enum choice(std::string_view name) const {
    if (const auto known = enum_named<Enum>(text(name))) return *known;
    const auto names = spellings(Enum{});
    throw Error{unknown_name(name, text(name), {names.begin(), names.end()})};
  }

  // Each of these is false or empty if the field is left out.
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] std::string optional_text(std::string_view name) const;
  [[nodiscard]] std::span<const Value> array(std::string_view name) const;
  [[nodiscard]] Facts texts(std::string_view name) const;

 private:
  Value object_;
};

}  // namespace heddle
