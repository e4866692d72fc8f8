// The orders that a trace's marks may really have had, given how well its clocks are known.
#pragma once

#include <cstdint>
#include <functional>

#include "core/trace.hpp"

namespace heddle {

enum class OrderSearch : std::uint8_t { found, none, too_many };

// Looks for an order of which `fits` is true. It is lent the trace with its marks in that order,
// and their timestamps moved within the uncertainty to agree with it.
OrderSearch search_mark_orders(const Trace& trace, const std::function<bool(const Trace&)>& fits);

}  // namespace heddle
