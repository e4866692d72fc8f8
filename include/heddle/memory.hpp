// What an operation can do in either memory, and what it can return.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "heddle/address.hpp"
#include "heddle/detail/port.hpp"
#include "heddle/step.hpp"

namespace heddle {

// What atomics work on: 1, 2, 4, 8 or 16 bytes without padding, such as an integer or a Ptr, or a
// float or a double. They are compared bit for bit.
template <class T>
concept Atomic = (std::has_unique_object_representations_v<T> && sizeof(T) <= 16 &&
                  (sizeof(T) & (sizeof(T) - 1)) == 0) ||
                 std::same_as<T, float> || std::same_as<T, double>;

template <class T>
concept AtomicInteger = Atomic<T> && std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;

template <class T>
concept AtomicNumber = AtomicInteger<T> ||(Atomic<T>&& std::floating_point<T>);

// What a processor reads or writes in one step.
template <class T>
concept Scalar = std::is_trivially_copyable_v<T> &&(sizeof(T) <= 16) &&
                 ((sizeof(T) & (sizeof(T) - 1)) == 0);

// A result of many integers. It lives in the runner's buffer, because an operation may be abandoned
// at any step and so must own no heap. An operation builds one at a time.
class Sequence {
 public:
  HEDDLE_FN void push_back(std::int64_t item) { port_->append(size_++, item); }
  [[nodiscard]] HEDDLE_FN std::uint32_t size() const { return size_; }

 private:
  friend class Memory;
  HEDDLE_FN explicit Sequence(detail::Port& port) : port_{&port} {}

  detail::Port* port_;
  std::uint32_t size_ = 0;
};

// Any result. An operation returns this where its result is not always of one type.
struct Reply {
  enum class Type : std::uint8_t { nothing, null, boolean, integer, sequence };

  // NOLINTBEGIN(google-explicit-constructor): an operation just returns its value.
  constexpr Reply() = default;
  HEDDLE_FN constexpr Reply(std::nullopt_t /*none*/) : type{Type::null} {}
  template <std::integral T>
  HEDDLE_FN constexpr Reply(T value)
      : type{std::is_same_v<T, bool> ? Type::boolean : Type::integer},
        word{static_cast<std::int64_t>(value)} {}
  template <class T>
  constexpr Reply(const std::optional<T>& value)
      : Reply{value ? Reply{*value} : Reply{std::nullopt}} {}
  HEDDLE_FN Reply(const Sequence& items) : type{Type::sequence}, word{items.size()} {}
  // NOLINTEND(google-explicit-constructor)

  Type type = Type::nothing;
  std::int64_t word = 0;  // The value, or the length of the sequence.
};

template <class T>
class Pool;

class Memory {
 public:
  static constexpr Route route = Route::direct;

  HEDDLE_FN explicit Memory(detail::Port& port) : port_{&port} {}

  [[nodiscard]] HEDDLE_FN Actor actor() const {
#ifndef HEDDLE_DEVICE
    port_->has_asked_who = true;
#endif
    return port_->actor;
  }
  [[nodiscard]] HEDDLE_FN std::uint32_t actors() const { return port_->actors; }

  // Runs `body` until it returns true. After a try that changed nothing, not even a variable of the
  // caller's, a machine blocks the actor until something that the body read has changed.
  template <class Body>
  HEDDLE_FN void spin_until(Body body, Site site = Site::here()) {
    spin(*port_, body, nullptr, 0, site);
  }

  // The same for a body that carries `state` from one try to the next. A try that changes it is
  // never blocked, however many such tries there are.
  template <class State, std::invocable Body>
  HEDDLE_FN void spin_until(State& state, Body body, Site site = Site::here()) {
    static_assert(std::has_unique_object_representations_v<State>,
                  "a spin's state is compared byte for byte, so it can have no padding");
    spin(*port_, body, &state, sizeof(State), site);
  }

  // Waits for every actor that still has concurrent operations to make. It completes no remote
  // access.
  HEDDLE_FN void barrier(Site site = Site::here()) {
    port_->perform({.action = Action::barrier, .site = site});
  }

  // A number below `count`. A machine tries each; a backend draws one from the round's seed.
  HEDDLE_FN std::uint32_t choose(std::uint32_t count, Site site = Site::here()) {
    check(count > 0, "there is something to choose from", site);
    return static_cast<std::uint32_t>(
        port_->perform({.action = Action::choose, .operand = {count}, .site = site}).low);
  }

  // Stops the actor with a violation unless `condition` is true. `claim` is a string literal.
  HEDDLE_FN void check(bool condition, const char* claim = "", Site site = Site::here()) {
    if (!condition) port_->fail(claim, site);
  }

  // Leaves a note in the trace for properties to read. `name` is a string literal.
  HEDDLE_FN void mark(const char* name, std::int64_t value = 0) { port_->mark(name, value); }

  [[nodiscard]] HEDDLE_FN Sequence sequence() { return Sequence{*port_}; }

 protected:
  [[nodiscard]] HEDDLE_FN detail::Port& port() const { return *port_; }

 private:
  template <class T>
  friend class Pool;

#ifdef HEDDLE_DEVICE
  template <class Body>
  HEDDLE_FN static void spin(detail::Port& port, Body& body, const void* /*state*/,
                             std::size_t /*size*/, Site site) {
    port.spin(detail::SpinEvent::enter, site);
    while (!port.ends_spin(body())) port.spin(detail::SpinEvent::retry, site);
    port.spin(detail::SpinEvent::leave, site);
  }
#else
  // It has a frame of its own, and lets the body's address escape. So what the body carries is in
  // its callers' frames whenever the port is called, and none of a try's temporaries are.
  template <class Body>
  [[gnu::noinline]] static void spin(detail::Port& port, Body& body, const void* state,
                                     std::size_t size, Site site) {
    auto event = detail::SpinEvent::enter;
    do {
      port.spinning = {__builtin_dwarf_cfa(), &body, state, size};
      port.spin(std::exchange(event, detail::SpinEvent::retry), site);
    } while (!body());
    port.spin(detail::SpinEvent::leave, site);
  }
#endif

  detail::Port* port_;
};

}  // namespace heddle
