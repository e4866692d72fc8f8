// How a type is laid out in a protocol's memory, so that reports can name every location.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "heddle/address.hpp"
#include "heddle/fields.hpp"
#include "heddle/tagged.hpp"

namespace heddle::detail {

constexpr std::uint32_t line_size = 64;

enum class Format : std::uint8_t {
  unsigned_integer,
  signed_integer,
  pointer,
  tagged,
  floating,
  // These are of a compiled program.
  address,
  mutex,    // One more than the thread that holds it.
  waiters,  // A bit for each thread.
  wake_up,
};

// A part of an element that has no parts of its own. Its name is a suffix, such as ".next.rank".
struct Field {
  std::string name;
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  Format format{};
};

// A named array. It has one share of `count` elements on each of `shares` successive ranks, and
// each share starts on a line of its own.
struct Region {
  std::string name;
  std::uint32_t stride = 0;
  std::uint64_t count = 1;
  std::uint32_t shares = 1;
  Rank first_rank{};
  bool indexed = false;
  std::vector<Field> fields{};
  std::uint32_t offset = 0;
  bool is_of_blocks = false;  // Share n is the memory of block n, which no other can reach.
  Word native = 0;            // What it stands for in a compiled program, such as an address.

  [[nodiscard]] std::uint64_t share_size() const {
    return (stride * count + line_size - 1) / line_size * line_size;
  }
};

template <class T>
constexpr Format format_of = std::is_floating_point_v<T> ? Format::floating
                             : std::is_signed_v<T>       ? Format::signed_integer
                                                         : Format::unsigned_integer;
template <class T>
inline constexpr Format format_of<Ptr<T>> = Format::pointer;
template <class T>
inline constexpr Format format_of<Tagged<T>> = Format::tagged;

// Removes the first of the comma-separated `names`, and returns it.
std::string take_name(std::string_view& names);

template <class Part, class Whole>
bool lies_in(const Part& part, const Whole& whole) {
  return reinterpret_cast<std::uintptr_t>(&part) - reinterpret_cast<std::uintptr_t>(&whole) <
         sizeof whole;
}

template <class T>
void list_fields(const T& part, const void* whole, const std::string& name,
                 std::vector<Field>& fields) {
  const auto offset = static_cast<std::uint32_t>(reinterpret_cast<const char*>(&part) -
                                                 static_cast<const char*>(whole));
  if constexpr (HasFields<T>) {
    std::string_view names = T::heddle_field_names;
    part.heddle_with_fields([&](const auto&... member) {
      // A bit-field or a packed member has no address, so its struct is then a single location.
      if (!(lies_in(member, part) && ...)) return fields.push_back({name, offset, sizeof(T)});
      (list_fields(member, whole, name + "." + take_name(names), fields), ...);
    });
  } else if constexpr (requires { std::size(part); }) {
    for (std::size_t i = 0; i < std::size(part); ++i) {
      list_fields(part[i], whole, name + "[" + std::to_string(i) + "]", fields);
    }
  } else {
    fields.push_back({name, offset, sizeof(T), format_of<T>});
  }
}

template <class T>
Region region_of(std::string_view name) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= line_size);
  Region region{.name = std::string{name}, .stride = sizeof(T)};
  const T sample{};
  list_fields(sample, &sample, "", region.fields);
  return region;
}

}  // namespace heddle::detail
