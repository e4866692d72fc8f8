// Where things are: actors, ranks, addresses in a protocol's memory, and lines of its source.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Marks a function of a shared-memory protocol, so that one source serves host and device.
#ifdef __CUDACC__
#define HEDDLE_FN __host__ __device__
#define HEDDLE_INLINE __host__ __device__ __forceinline__
#else
#define HEDDLE_FN
#define HEDDLE_INLINE inline
#endif

namespace heddle {

using Word = std::uint64_t;

// One thread of control, numbered from 0. In remote memory, actor n runs on rank n.
enum class Actor : std::uint32_t {};
// One owner of memory, numbered from 0.
enum class Rank : std::int32_t {};

HEDDLE_FN constexpr std::uint32_t number(Actor actor) { return static_cast<std::uint32_t>(actor); }
HEDDLE_FN constexpr std::int32_t number(Rank rank) { return static_cast<std::int32_t>(rank); }
HEDDLE_FN constexpr Rank rank_of(Actor actor) { return static_cast<Rank>(actor); }

// No offset is allocated on two ranks, and offset 0 on none.
struct alignas(8) Address {
  std::uint32_t offset = 0;
  Rank rank{};

  friend constexpr bool operator==(Address, Address) = default;
};

// A typed address. It is one word, so it can be stored and swapped atomically; zero is null.
template <class T>
class Ptr {
 public:
  constexpr Ptr() = default;
  HEDDLE_FN constexpr Ptr(Rank rank, std::uint32_t offset) : address_{offset, rank} {}

  [[nodiscard]] HEDDLE_FN constexpr Address address() const { return address_; }
  [[nodiscard]] HEDDLE_FN constexpr Rank rank() const { return address_.rank; }
  [[nodiscard]] HEDDLE_FN constexpr std::uint32_t offset() const { return address_.offset; }
  HEDDLE_FN explicit constexpr operator bool() const { return address_.offset != 0; }

  template <class Field, class Owner>
  [[nodiscard]] HEDDLE_FN Ptr<Field> field(Field Owner::*member) const {
    static_assert(std::is_same_v<Owner, T>, "the field belongs to another type");
    const T sample{};
    const auto distance =
        reinterpret_cast<const char*>(&(sample.*member)) - reinterpret_cast<const char*>(&sample);
    return {rank(), offset() + static_cast<std::uint32_t>(distance)};
  }

  // The element `index` places further on in the same array.
  [[nodiscard]] HEDDLE_FN constexpr Ptr operator[](std::int64_t index) const {
    constexpr std::int64_t last = 0xFFFF'FFFF;
    const bool near = -last < index && index < last;
    const std::int64_t moved = near ? offset() + index * std::int64_t{sizeof(T)} : last;
    // An index that is far out of range must not wrap round to a valid address.
    return {rank(), static_cast<std::uint32_t>(moved < 0 || moved > last ? last : moved)};
  }

  // The same address as another type, such as the first element of an array field.
  template <class Other>
  [[nodiscard]] HEDDLE_FN constexpr Ptr<Other> as() const {
    return {rank(), offset()};
  }

  friend constexpr bool operator==(Ptr, Ptr) = default;

 private:
  Address address_;
};

// A line of source. As a default argument it is the caller's line. (std::source_location compiles
// to nothing in device code.)
struct Site {
  const char* file = "";
  std::uint32_t line = 0;

  HEDDLE_FN static constexpr Site here(const char* file = __builtin_FILE(),
                                       std::uint32_t line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace heddle
