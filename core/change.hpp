// A change to what one line of source does: another order or scope, or a fence or flush more or
// less.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/step.hpp"

namespace heddle {

struct Strength {
  enum class Form : std::uint8_t { absent, plain, present };

  Form form = Form::present;
  Order order{};
  Scope scope = Scope::system;
  std::optional<Order> if_lost{};  // Of a compare-and-swap that has a second order.

  [[nodiscard]] bool is_absent() const { return form == Form::absent; }
  [[nodiscard]] bool is_plain() const { return form == Form::plain; }
  friend bool operator==(Strength, Strength) = default;
};

// Acquire and release are the only two orders of which neither is the stronger.
constexpr bool is_at_most(Order a, Order b) {
  return a <= b && !(a == Order::acquire && b == Order::release);
}
constexpr Order strongest_of(Order a, Order b) {
  return is_at_most(a, b) ? b : is_at_most(b, a) ? a : Order::acq_rel;
}
constexpr Order weakest_of(Order a, Order b) {
  return is_at_most(a, b) ? a : is_at_most(b, a) ? b : Order::relaxed;
}

// All that a line does of one action and one strength is changed together. Where `to` is `from`, it
// only names the line.
struct Change {
  // A fence, or after a remote access a flush, may be added beside the action.
  enum class Position : std::uint8_t { before, at, after };

  std::string file{};
  std::uint32_t line = 0;
  Action action{};
  Route route{};
  Position position = Position::at;
  Strength written{};  // The action's, even where something is added beside it.
  Strength from = written;
  Strength to = from;

  // What could be written there, and would make a difference on the machine.
  bool takes_order = false;
  bool takes_scope = false;
  bool takes_a_neighbour = false;
  std::string call{};  // What the source calls the action, if that is known.

  [[nodiscard]] Site site() const { return {file.c_str(), line}; }
  // Of what it changes or adds.
  [[nodiscard]] Action own_action() const {
    return position == Position::at ? action
           : route == Route::remote ? Action::flush
                                    : Action::fence;
  }
};

// A source may have been compiled under a longer or a shorter path.
bool are_of_one_line(const Change& a, const Change& b);
inline bool are_of_one_place(const Change& a, const Change& b) {
  return a.position == b.position && are_of_one_line(a, b);
}

// The order of a source. It does not depend on which line ran first.
bool comes_before(const Change& a, const Change& b);

// A line for each.
std::string format_changes(const std::vector<Change>& changes);
// It is an Error if that is not what the text has.
std::vector<Change> parse_changes(std::string_view text);

// These name only what differs: "seq_cst", "block", "acquire device", "plain", "removed", "flush".
std::string text_of_from(const Change& change);
std::string text_of_to(const Change& change);
// "load: seq_cst -> acquire", "remove the flush", "add a release fence before the store"
std::string describe(const Change& change);

}  // namespace heddle
