// Lets heddle see the members of a struct: to name the locations in memory, and to compare and hash
// the states of a spec.
#pragma once

#include <tuple>

// Inside the struct, after its members: HEDDLE_FIELDS(id, next);
#define HEDDLE_FIELDS(...)                                                   \
  [[nodiscard]] auto heddle_fields() const { return std::tie(__VA_ARGS__); } \
  /* A reference to a bit-field is one to a copy, which outlasts no call. */ \
  template <class HeddleUse>                                                 \
  auto heddle_with_fields(HeddleUse heddle_use) const {                      \
    return heddle_use(__VA_ARGS__);                                          \
  }                                                                          \
  [[maybe_unused]] static constexpr const char* heddle_field_names = #__VA_ARGS__

namespace heddle::detail {

template <class T>
concept HasFields = requires(const T& object) {
  object.heddle_fields();
};

template <HasFields T>
bool have_equal_fields(const T& one, const T& other) {
  return one.heddle_with_fields([&](const auto&... own) {
    return other.heddle_with_fields(
        [&](const auto&... theirs) { return std::tie(own...) == std::tie(theirs...); });
  });
}

}  // namespace heddle::detail
