// Turns a search that got stuck into a witness and a sentence.
#pragma once

#include "checker/linearizability/history.hpp"
#include "checker/linearizability/search.hpp"

namespace heddle {

// A witness of more operations is worth more work to shorten.
constexpr std::size_t short_witness = 10;

// The witness is a real reason, and a search has proved it: the history stays violated when every
// other operation is made pending. Where that would take many operations, it stays violated when
// every other is made optional, and the sentence states this absence of an excuse. No operation
// can be dropped from a long witness, or else the sentence says that a shorter one may exist.
Finding explain(const History& history, const SearchResult& stuck, const SearchLimits& limits);

// The violation that a short search finds in a small part of a history, if any.
std::optional<Finding> refute(const History& part, SearchLimits limits);

}  // namespace heddle
