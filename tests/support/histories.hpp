// Small random histories, and a slow, obvious judge of them.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "checker/criteria.hpp"
#include "core/random.hpp"
#include "core/trace.hpp"

namespace heddle::test {

// Gives the JSON of the `index`th operation's "op" and "arg", such as `"op":"add","arg":1`.
using DrawCall = std::function<std::string(Random&, std::uint32_t index)>;

Criteria criteria_named(const std::string& spec);

// JSON Lines with up to 7 operations. It has ties, pending operations and often `seq`. Its results
// are those of some order, but about half of the time not of one that the stamps allow.
std::string draw_history(std::uint64_t seed, const Criteria& criteria, const DrawCall& draw_call);

// Tries every order of every subset that has all operations that returned.
bool is_linearizable_by_brute_force(const Trace& trace, const Criteria& criteria);

}  // namespace heddle::test
