// Lets heddle see the members of a struct: to name the locations in memory, and to compare and hash
// the states of a spec.
#pragma once

#include <tuple>

// Inside the struct, after its members: HEDDLE_FIELDS(id, next);
#define HEDDLE_FIELDS(...)                                                   \
  [[nodiscard]] auto heddle_fields() const { return std::tie(__VA_ARGS__); } \
  [[maybe_unused]] static constexpr const char* heddle_field_names = #__VA_ARGS__

namespace heddle::detail {

template <class T>
concept HasFields = requires(const T& object) {
  object.heddle_fields();
};

}  // namespace heddle::detail
