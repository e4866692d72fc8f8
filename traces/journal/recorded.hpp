// What heddle/record.h writes, in one journal for each thread. A program keeps the library that it
// was linked with, so these records never change: a new need gets a new type.
#pragma once

#include <cstdint>

namespace heddle::journal::recorded {

enum Type : std::uint32_t { began = 200, called, returned, barrier };

constexpr const char* extension = ".record";

// Its tail is equal for two processes only if they read one clock.
struct Began {
  static constexpr Type type = began;
  std::int32_t rank;
  std::int32_t thread;
};

// Its tail is the name, the key and the argument, each with a NUL after it.
struct Called {
  static constexpr Type type = called;
  std::int64_t time;
};

// Its tail is the result.
struct Returned {
  static constexpr Type type = returned;
  std::int64_t time;
};

// There was a moment between these two at which every process was inside its own.
struct Barrier {
  static constexpr Type type = barrier;
  std::int64_t before;
  std::int64_t after;
};

}  // namespace heddle::journal::recorded
