// Finds a cheapest set that is enough, among items of which more are never worse.
//
// It is the method of implicit hitting sets (Moreno-Centeno and Karp, 2013). A set that is not
// enough is grown until any further item would make it so. Each set that is enough must then have
// one of the items that are left. The cheapest set that meets all such demands is tried next, and
// if that is enough, no cheaper one can be.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/deadline.hpp"

namespace heddle::advice {

using Subset = std::vector<bool>;
using IsEnough = std::function<bool(const Subset&)>;
// Gives nothing if the set is enough. Otherwise it gives a test that the set fails, and that any
// set passes which is enough.
using Refute = std::function<std::optional<IsEnough>(const Subset&)>;

// It has the fewest items, and among those the least weight. All items together must be enough.
// Nothing if the deadline passes, or if more items turn out to be worse.
std::optional<Subset> smallest_set(const std::vector<unsigned>& weights, const Refute& refute,
                                   const Deadline& deadline);

}  // namespace heddle::advice
