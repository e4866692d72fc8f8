// The exceptions that end a command. campaign/attempt.hpp turns each into a verdict.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace heddle {

// Bad usage, bad input or broken surroundings: `error`.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A backend has all that it needs here, and yet its workers did not start.
class CannotStart : public Error {
 public:
  using Error::Error;
};

// The library under a backend is wrong. That is an `error`, however many rounds have held.
class FaultyLibrary : public Error {
 public:
  using Error::Error;
};

// No such hardware, library, spec or property here: `unavailable`.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The user stopped the command before it had anything to report: `inconclusive`.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error{"The run was interrupted."} {}
};

// A search needs more memory than it may take: `inconclusive`.
class OutOfBudget : public std::runtime_error {
 public:
  OutOfBudget() : std::runtime_error{"The search reached its memory limit (--memory)."} {}
};

// Such as "cannot open a.jsonl: No such file or directory".
inline Error system_error(const std::string& what, int code = errno) {
  return Error{what + ": " + std::generic_category().message(code)};
}

}  // namespace heddle
