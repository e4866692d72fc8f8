// What a worker writes in its journal. Only the build that wrote a journal reads it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/trace.hpp"
#include "heddle/detail/port.hpp"
#include "heddle/protocol.hpp"
#include "stress/backends/common/clock.hpp"
#include "traces/journal/journal.hpp"

namespace heddle::common {

// A text is written once in each journal, and then known by its position among the texts.
using TextId = std::uint32_t;

// Opens the journal. Its tail is the host's name.
struct Joined {
  static constexpr int type = 1;
  std::uint64_t slice;
};

// The tail is a name, a NUL and a text.
struct Fact {
  static constexpr int type = 2;
};

// One comes before the rounds, and one after.
struct ClockRead {
  static constexpr int type = 3;
  ClockReading reading;
};

struct Text {
  static constexpr int type = 4;
};

struct RoundBegan {
  static constexpr int type = 5;
};

// Of the actor's next operation: first those before, then its own, then those after.
struct Called {
  static constexpr int type = 6;
  Time time;
};

// The tail is the items of a sequence.
struct Returned {
  static constexpr int type = 7;
  Time time;
  Reply reply;
};

// The tail is what a write of more than a word writes.
struct StepBegan {
  static constexpr int type = 8;
  Time time;
  detail::Access access;
  TextId file;
};

// The tail is what it fetched.
struct StepEnded {
  static constexpr int type = 9;
  Time time;
  std::uint64_t step;  // Among the actor's steps of this round.
};

struct Marked {
  static constexpr int type = 10;
  Time time;
  std::int64_t value;
  TextId name;
};

// The tail is the message.
struct Faulted {
  static constexpr int type = 11;
  Time time;
  Time since;
  Fault::Type fault;
  TextId file;
  std::uint32_t line;  // 0 if there is no site.
};

// The tail is a part of the final memory.
struct Held {
  static constexpr int type = 12;
  std::uint32_t offset;
};

struct RoundEnded {
  static constexpr int type = 13;
};

// The actor took too many steps to record the rest.
struct StepsCut {
  static constexpr int type = 14;
};

// `--set crashes` has stopped the actor, which leaves out the rest of its concurrent operations.
struct Crashed {
  static constexpr int type = 15;
};

using journal::bytes_of;
using journal::text_of;

}  // namespace heddle::common
