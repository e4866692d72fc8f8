// A rule of MPI that a program has broken.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/mpi/call.hpp"
#include "heddle/verdict.hpp"

namespace heddle::mpi {

// One rank's part of a window.
struct Exposure {
  std::int32_t rank = 0;        // In the world.
  std::int64_t size = unknown;  // It is unknown if the window is dynamic.
  std::int64_t unit = 1;
  std::map<std::int64_t, std::int64_t> regions{};  // Those that are attached: start to end.
};

// Its sentence starts with the first call and its rank, and goes on with `what`.
struct Breach {
  Kind kind;
  std::string argument;
  std::string what;
  std::vector<Call> calls{};
  std::optional<Exposure> target{};          // Of the first call.
  std::optional<std::int64_t> skipped_by{};  // If the calls are parts of one collective call.
};

}  // namespace heddle::mpi
