// How a worker that cannot go on tells its supervisor why: in one line on stderr.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "heddle/verdict.hpp"

namespace heddle::common {

struct LastWords {
  enum class Reason : std::uint8_t {
    surroundings,
    missing,         // Hardware or a library.
    faulty_library,  // It would have given the protocol a wrong answer.
    crash,           // In the protocol's own code.
  };

  Reason reason;
  std::string cause;
};

// Ends the worker. Safe in a signal handler.
[[noreturn]] void give_up(std::string_view cause,
                          LastWords::Reason reason = LastWords::Reason::surroundings);

// The same for a worker whose journal has the cause. The user's own launcher hands on its exit
// code, which is that of `verdict`.
[[noreturn]] void quit(std::string_view text, Verdict verdict);

// What such a line starts with.
std::string_view opening_for(LastWords::Reason reason);

// The first in what the workers of a launch have printed.
std::optional<LastWords> last_words_in(std::string_view output);

}  // namespace heddle::common
