// A JSON value in one word: the argument, result or key of an operation.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace heddle {

// Immutable and free to copy. Text, arrays and long numbers point into the trace that they came
// from, and live as long as it does. Numbers compare exactly, so 1.0 is 1.
class Value {
 public:
  enum class Type : std::uint8_t { absent, null, boolean, integer, decimal, text, array, object };

  // The value of a field that was left out, such as the result of a write.
  constexpr Value() = default;
  static constexpr Value null() { return Value{null_bits}; }
  static constexpr Value of(bool truth) { return Value{truth ? true_bits : false_bits}; }

  [[nodiscard]] Type type() const {
    if (is_inline_integer()) return Type::integer;
    if (is_boxed()) return box().type;
    if (bits_ == 0) return Type::absent;
    return bits_ == null_bits ? Type::null : Type::boolean;
  }
  [[nodiscard]] bool is_absent() const { return bits_ == 0; }
  [[nodiscard]] bool is_null() const { return bits_ == null_bits; }
  [[nodiscard]] bool is_true() const { return bits_ == true_bits; }

  // Each of these gives zero or nothing for a value of another type.
  [[nodiscard]] std::int64_t integer() const {
    if (is_inline_integer()) return static_cast<std::int64_t>(bits_) >> 1;
    return type() == Type::integer ? *payload<std::int64_t>() : 0;
  }
  // The characters of a text, or the digits of a decimal.
  [[nodiscard]] std::string_view text() const {
    if (type() != Type::text && type() != Type::decimal) return {};
    return {payload<char>(), box().size};
  }
  // The elements of an array. An object gives name, value, name, value..., sorted by name.
  [[nodiscard]] std::span<const Value> items() const {
    if (type() != Type::array && type() != Type::object) return {};
    return {payload<Value>(), box().size};
  }
  [[nodiscard]] Value operator[](std::size_t index) const {
    return index < items().size() ? items()[index] : Value{};
  }
  [[nodiscard]] Value field(std::string_view name) const;

  [[nodiscard]] std::uint64_t hash() const { return is_boxed() ? box().hash : bits_; }
  [[nodiscard]] std::string json() const;

  friend bool operator==(Value a, Value b) {
    return a.bits_ == b.bits_ ||
           (a.is_boxed() && b.is_boxed() && a.box().hash == b.box().hash && a.has_contents_of(b));
  }

 private:
  friend class ValuePool;

  struct Box {
    std::uint64_t hash;
    std::uint32_t size;
    Type type;
  };

  // Odd words are integers, the first even ones are constants, and the rest point to a Box.
  static constexpr std::uint64_t null_bits = 2;
  static constexpr std::uint64_t false_bits = 4;
  static constexpr std::uint64_t true_bits = 6;

  explicit constexpr Value(std::uint64_t bits) : bits_{bits} {}

  [[nodiscard]] bool is_inline_integer() const { return (bits_ & 1U) != 0; }
  [[nodiscard]] bool is_boxed() const { return !is_inline_integer() && bits_ > true_bits; }
  [[nodiscard]] const Box& box() const { return *reinterpret_cast<const Box*>(bits_); }
  template <class T>
  [[nodiscard]] const T* payload() const {
    return reinterpret_cast<const T*>(&box() + 1);
  }
  [[nodiscard]] bool has_contents_of(Value other) const;

  std::uint64_t bits_ = 0;
};

}  // namespace heddle
