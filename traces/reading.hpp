// How a file is to be read, and what comes of it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/trace.hpp"

namespace heddle {

struct ReadOptions {
  std::string_view format{};  // If empty, the content tells.
  // Whether Jepsen's values are the [key value] tuples of jepsen.independent. If not given, their
  // shapes tell.
  std::optional<bool> independent{};
  // A user's spec gives its own meaning to a :drain or an :append.
  bool is_for_own_spec = false;
};

constexpr const char* tuples_note =
    "The values were read as the [key value] tuples of jepsen.independent, and each key was "
    "checked on its own.";

struct Reading {
  Trace trace;
  std::vector<std::string> notes{};  // What was decided for the user.
  // If the values could as well be tuples, the history that they then make.
  std::optional<Trace> as_tuples{};
};

}  // namespace heddle
