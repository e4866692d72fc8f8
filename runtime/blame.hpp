// Whose fault an ending is. Every runner asks here, and `watch` too. The subject is blamed only on
// evidence that it did it, so what comes from outside, or from a shortage, is never a crash.
#pragma once

#include <array>

#include "base/death.hpp"
#include "core/trace.hpp"

namespace heddle {

struct Blame {
  Fault::Type type{};             // `crash` for the subject, and else `killed` or `limit`.
  std::array<char, 1024> what{};  // Such as "aborted". It ends with a NUL.

  [[nodiscard]] bool is_subjects() const { return type == Fault::Type::crash; }
};

// "disk space" for ENOSPC. Unlike strerror, it takes no lock.
const char* lack_of(int shortage);

// For a death in the subject's own code. Safe in a signal handler.
Blame blame_for(const Death& death);

// For the exception that is being handled, which came out of the subject's code.
Blame blame_for_exception();

}  // namespace heddle
