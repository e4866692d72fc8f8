// A monitor is a claim about the order of calls, returns and marks, as a value type that is told of
// each in turn. `explore` tries only the orders that leave it in different states.
//
//   struct OneAtATime {
//     int inside = 0;
//     HEDDLE_FIELDS(inside);
//     bool on_mark(heddle::Moment& mark) {
//       inside += mark.name == "enter" ? 1 : -1;
//       return inside <= 1 || mark.refute("Two actors were inside at once.");
//     }
//   };
//   heddle::monitor("one-at-a-time", OneAtATime{});
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "heddle/detail/access.hpp"
#include "heddle/detail/spec_state.hpp"
#include "heddle/property.hpp"

namespace heddle {

// A call, a return or a mark, as a monitor sees it.
class Moment {
 public:
  Actor actor{};
  std::string_view name;  // The mark's, or else the operation's.
  Value key;              // These two are the operation's.
  Value arg;
  Value result;            // At a return.
  std::int64_t value = 0;  // Of a mark.

  // Says why the claim is false: return moment.refute(...). The report shows this moment's
  // operation, and the last one that `other` has called.
  bool refute(std::string sentence, std::optional<Actor> other = std::nullopt) {
    sentence_ = std::move(sentence);
    other_ = other;
    return false;
  }

 private:
  friend class detail::MonitorState;

  std::string sentence_;
  std::optional<Actor> other_;
};

namespace detail {

enum class MomentType : std::uint8_t { call, reply, mark, end };

struct CountsRoundTrips {};

class MonitorState {
 public:
  virtual ~MonitorState() = default;
  [[nodiscard]] virtual bool minds(MomentType type) const = 0;
  // Whether it wants, as the value of a return, how many round trips the operation took.
  [[nodiscard]] virtual bool counts_round_trips() const = 0;
  virtual bool step(MomentType type, Moment& moment) = 0;
  [[nodiscard]] virtual std::unique_ptr<MonitorState> clone() const = 0;
  // `other` is always a state of the same monitor.
  [[nodiscard]] virtual bool equals(const MonitorState& other) const = 0;
  [[nodiscard]] virtual Digest digest() const = 0;

  // Whether a copy of this one gets through a whole trace.
  bool accepts(Evidence& evidence) const;

 protected:
  [[noreturn]] static void refuse_unlisted_change(const char* listed);
};

template <HasFields T>
class MonitorStateOf final : public MonitorState {
 public:
  explicit MonitorStateOf(T state) : state_{std::move(state)} {}

  [[nodiscard]] bool minds(MomentType type) const override {
    return type == MomentType::call    ? has_on_call
           : type == MomentType::reply ? has_on_return
           : type == MomentType::mark  ? has_on_mark
                                       : has_at_end;
  }
  [[nodiscard]] bool counts_round_trips() const override {
    return std::is_base_of_v<CountsRoundTrips, T>;
  }
  bool step(MomentType type, Moment& moment) override {
    const auto before = unlisted_bytes();
    const bool holds = tell(type, moment);
    if (unlisted_bytes() != before) refuse_unlisted_change(T::heddle_field_names);
    return holds;
  }
  [[nodiscard]] std::unique_ptr<MonitorState> clone() const override {
    return std::make_unique<MonitorStateOf>(state_);
  }
  [[nodiscard]] bool equals(const MonitorState& other) const override {
    return have_equal_fields(state_, static_cast<const MonitorStateOf&>(other).state_);
  }
  [[nodiscard]] Digest digest() const override {
    Digest digest{.bytes = sizeof(*this)};
    digest.add(state_);
    return digest;
  }

 private:
  // By name alone, so that a function with the wrong arguments fails to compile.
  static constexpr bool has_on_call = requires { &T::on_call; };
  static constexpr bool has_on_return = requires { &T::on_return; };
  static constexpr bool has_on_mark = requires { &T::on_mark; };
  static constexpr bool has_at_end = requires { &T::at_end; };
  static_assert(has_on_call || has_on_return || has_on_mark,
                "a monitor has on_call, on_return or on_mark");

  bool tell(MomentType type, Moment& moment) {
    if constexpr (has_on_call) {
      if (type == MomentType::call) return state_.on_call(moment);
    }
    if constexpr (has_on_return) {
      if (type == MomentType::reply) return state_.on_return(moment);
    }
    if constexpr (has_on_mark) {
      if (type == MomentType::mark) return state_.on_mark(moment);
    }
    if constexpr (has_at_end) {
      if (type == MomentType::end) return state_.at_end(moment);
    }
    return true;
  }

  // A search takes two states with equal fields for one, so nothing else may change.
  std::array<std::byte, sizeof(T)> unlisted_bytes() {
    if constexpr (std::is_trivially_copyable_v<T>) without_padding(&state_);
    const auto* first = reinterpret_cast<const std::byte*>(&state_);
    std::array<std::byte, sizeof(T)> bytes{};
    std::copy_n(first, sizeof(T), bytes.begin());
    const auto erase = [&](const auto& field) {
      const auto at = static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&field) - first);
      // A bit-field has no address, so it could be any of the bytes.
      at < sizeof(T) ? void(std::fill_n(&bytes[at], sizeof field, std::byte{})) : bytes.fill({});
    };
    state_.heddle_with_fields([&](const auto&... field) { (erase(field), ...); });
    return bytes;
  }

  T state_;
};

}  // namespace detail

// A claim that must always hold. `State` has any of on_call, on_return, on_mark and at_end, each of
// which takes a Moment and returns false if the claim is. Its HEDDLE_FIELDS must list every member
// that they change.
template <detail::HasFields State>
Property monitor(const std::string& name, State start) {
  const auto state = std::make_shared<const detail::MonitorStateOf<State>>(std::move(start));
  const auto claim = [state](Evidence& evidence) { return state->accepts(evidence); };
  return {.name = name, .mode = Property::Mode::always, .claim = claim, .monitor = state};
}

}  // namespace heddle
