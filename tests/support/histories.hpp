// Random histories, and a slow, obvious judge of the small ones.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "base/random.hpp"
#include "checker/criteria.hpp"
#include "core/trace.hpp"

namespace heddle::test {

struct Drawing {
  Random random;
  std::uint32_t index = 0;
  std::uint32_t actor = 0;  // Drawn already, but it may be changed.
  std::uint32_t last_actor = 0;
  bool lacks_result = false;  // Set it for a call whose result is not to be recorded.

  std::uint32_t below(std::uint32_t bound) { return random.below(bound); }
};

// Gives the JSON of an operation's "op" and "arg", such as `"op":"add","arg":1`.
using DrawCall = std::function<std::string(Drawing&)>;

Criteria criteria_named(const std::string& spec, const Settings& given = {});

// JSON Lines with up to `most` operations. It has ties, pending operations and often `seq`. Its
// results are nearly those of some order, which the timestamps may or may not allow.
std::string draw_history(std::uint64_t seed, const Criteria& criteria, const DrawCall& draw_call,
                         std::uint32_t most);

// Tries every order of every subset that has all operations that returned.
bool is_linearizable_by_brute_force(const Trace& trace, const Criteria& criteria);

}  // namespace heddle::test
