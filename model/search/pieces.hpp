// A search as a list of pieces, each a strategy with executions of its own to try.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>

#include "model/search/search.hpp"

namespace heddle::model {

// In the order in which one strategy would have tried their executions.
using Pieces = std::list<std::unique_ptr<Strategy>>;

// Splits them until there are about as many as `wanted`, the largest first as far as it can tell. A
// piece must often run before it can be split, and `run` makes the execution that it has begun.
Outcome cut(Pieces& pieces, std::size_t wanted, const std::function<Outcome(Strategy&)>& run);

}  // namespace heddle::model
