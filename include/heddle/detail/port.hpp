// The seam between a protocol and whatever runs it. Nothing in heddle::detail is promised to stay.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "heddle/address.hpp"
#include "heddle/step.hpp"

namespace heddle::detail {

// The most that a processor reads or writes at once.
struct Bits {
  Word low = 0;
  Word high = 0;
};

// What is left over in padding would make one execution differ from its own replay.
template <class T>
HEDDLE_FN T* without_padding(T* value) {
#if !defined(__CUDACC__) && __has_builtin(__builtin_clear_padding)
  __builtin_clear_padding(value);
#endif
  return value;
}

template <class T>
HEDDLE_FN Bits to_bits(T value) {
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Bits));
  Bits bits;
  std::memcpy(static_cast<void*>(&bits), without_padding(&value), sizeof(T));
  return bits;
}

template <class T>
HEDDLE_FN T from_bytes(const void* bytes) {
  T value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(T));
  return value;
}

// A step that has yet to be taken.
struct Access {
  Action action{};
  Route route{};
  Order order{};
  Scope scope = Scope::system;
  bool is_signed = false;
  bool fenced = false;
  std::uint32_t size = 0;
  Address address{};
  Bits operand{};
  Word expected = 0;
  Site site{};
};

template <class T>
HEDDLE_FN Access access_to(Ptr<T> location, Action action, Site site) {
  return {.action = action,
          .is_signed = std::is_signed_v<T>,
          .size = sizeof(T),
          .address = location.address(),
          .site = site};
}

// Names a remote access that was started.
struct Ticket {
  std::uint64_t serial = 0;
  std::uint64_t position = 0;
};

enum class SpinEvent : std::uint8_t { enter, retry, leave };

// One actor's view of its runner.
class Port {
 public:
  // Takes a step that is over when this returns: a direct access, fence, flush, barrier or choice.
  virtual Bits perform(const Access& access) = 0;
  // Starts a remote access. `source` is what a put writes.
  virtual Ticket start(const Access& access, const void* source) = 0;
  virtual void wait(Ticket ticket, Site site) = 0;
  virtual const void* result(Ticket ticket, Site site) = 0;
  virtual void spin(SpinEvent event, Site site) = 0;
  virtual void mark(const char* name, std::int64_t value) = 0;
  virtual void append(std::uint32_t index, std::int64_t item) = 0;
  // Does not return.
  virtual void fail(const char* claim, Site site) = 0;

  Actor actor{};
  std::uint32_t actors = 0;

 protected:
  ~Port() = default;
};

}  // namespace heddle::detail
