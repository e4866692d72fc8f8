// One operation of a Jepsen history: an :invoke and the event that ended it, as they were written.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "base/text.hpp"
#include "heddle/value.hpp"

namespace heddle {

// It is asked dozens of times for each event, so the lengths and the usual spelling come first.
inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view one) {
    return one.size() == word.size() && (one == word || equal_ignoring_case(one, word));
  });
}

// To Clojure, a value that is left out is nil.
inline bool is_nil(Value value) { return value.is_absent() || value.is_null(); }
inline bool is_pair(Value value) {
  return value.type() == Value::Type::array && value.items().size() == 2;
}

struct JepsenCall {
  enum class End : std::uint8_t { unknown, ok, failed };

  std::string_view function;
  Value process;
  Value key;
  Value asked;       // The value of the :invoke,
  Value answered{};  // and that of the :ok.
  std::uint32_t called = 0;
  std::uint32_t returned = 0;
  std::uint32_t line = 0;
  End end = End::unknown;
  bool is_answered_by_a_set = false;

  [[nodiscard]] bool is(std::initializer_list<std::string_view> functions) const {
    return is_one_of(function, functions);
  }
  [[nodiscard]] bool is_ok() const { return end == End::ok; }
  [[nodiscard]] bool only_asks() const { return is({"read", "get", "dequeue", "pop"}); }
  [[nodiscard]] bool has_no_argument() const { return only_asks() || is({"acquire", "release"}); }
};

}  // namespace heddle
