// The specs that come with heddle, one file each.
#pragma once

#include <string_view>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "heddle/spec.hpp"

namespace heddle {

struct Attempt;
struct SearchLimits;

// A near-linear check for one spec. It gives nothing if its conditions do not hold, and the general
// search takes over.
using DirectCheck = std::optional<Finding> (*)(const History&);

// A search that knows the spec, for what the direct check leaves open. If it gives nothing too, the
// general search takes over.
using GuidedSearch = std::optional<Finding> (*)(const History&, const SearchLimits&);

// Lets the search forget what no result of this history can show. It may change the arguments of
// attempts, with values from the pool, and may give a state to start from in place of the spec's.
// Only where the search `skips_past` may that state allow more than the spec's.
using Narrowing = std::unique_ptr<detail::SpecState> (*)(std::span<Attempt>, ValuePool&,
                                                         bool skips_past);

struct KnownSpec {
  Spec spec;
  DirectCheck direct = nullptr;
  Narrowing narrow = nullptr;
  // What is wrong with an operation, beyond the shapes of its signature, or null.
  const char* (*flaw)(const Operation&, std::uint32_t op, const Settings&) = nullptr;
  // How the spec read this trace, if another reading is as usual, or null.
  const char* (*remark)(const Trace&, const Settings&) = nullptr;
  GuidedSearch guided = nullptr;
  // The operation whose result may be null, for one that was not recorded.
  std::uint32_t may_lack_result = none;
  // Whether a call that returned said empty, full or busy. It is null if none can.
  bool (*has_failed)(const Operation&, std::uint32_t op) = nullptr;
};

KnownSpec register_spec();
KnownSpec multi_register_spec();
KnownSpec kv_spec();
KnownSpec map_spec();
KnownSpec counter_spec();
KnownSpec mutex_spec();
KnownSpec rwlock_spec();
KnownSpec queue_spec();
KnownSpec stack_spec();
KnownSpec set_spec();
KnownSpec list_spec();

std::vector<KnownSpec> standard_specs();

}  // namespace heddle
