// Turns a search that got stuck into a witness and a sentence.
#pragma once

#include "checker/history.hpp"
#include "checker/search.hpp"

namespace heddle {

// The witness is a real reason: the history stays violated when every other operation is made
// pending. Where proving that takes too long, it is the stuck operation and its neighbours.
Finding explain(const History& history, const SearchResult& stuck, StateSpace& states,
                const SearchLimits& limits);

}  // namespace heddle
