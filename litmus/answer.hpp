// Answers a litmus test's question by exploring it on a machine.
#pragma once

#include "core/deadline.hpp"
#include "core/finding.hpp"
#include "litmus/test.hpp"

namespace heddle::litmus {

// Those of the engine.
std::vector<Parameter> parameters();

// A PTX test runs on `gpu`, and any other on `sc`. `origin` has settings for all `parameters`.
// The result's trace refers to `test`.
Result answer(const Test& test, Origin origin, const Deadline& deadline);

}  // namespace heddle::litmus
