// Turns the exception that ends a piece of work into its result.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/stop_token.hpp"
#include "core/finding.hpp"

namespace heddle {

// Runs `work`. If that throws, it gives a result whose message names any `file`.
std::optional<Result> attempt(const std::function<void()>& work, StopToken stop,
                              const std::string& file = "");

}  // namespace heddle
