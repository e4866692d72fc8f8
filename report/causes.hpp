// The steps and the operation that a failure is due to, as opposed to where it showed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "core/finding.hpp"

namespace heddle {

// By the index of a step, its part in the failure: "wrote the head.next.disp that read() used".
using Causes = std::map<std::uint32_t, std::string>;

// Both accesses of a race, or the writes whose pieces a torn pointer or a torn get mixes.
Causes causes_of(const Trace& trace, const Finding& finding);

// The operation of the witness that the finding's sentence is about.
std::optional<std::uint32_t> blamed_operation(const Trace& trace, const Finding& finding);

}  // namespace heddle
