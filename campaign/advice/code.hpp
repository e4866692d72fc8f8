// What `weaken` and `repair` need to know of a protocol or a program.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "campaign/request.hpp"
#include "core/advice.hpp"

namespace heddle::advice {

struct Code {
  enum class Kind : std::uint8_t { protocol, program, mpi_program };

  Kind kind{};
  std::function<Result(const RunRequest&)> explore;
  std::vector<Advice::Claim> claims{};
  std::vector<std::string> sometimes{};
  // Makes a request leave a claim unchecked.
  std::function<void(RunRequest&, const Advice::Claim&)> leave_out{};
  // Sizes to sample, beyond one that has been exhausted.
  std::function<std::vector<Size>(Size)> larger_than{};
};

}  // namespace heddle::advice
