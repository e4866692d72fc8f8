// The one spelling of each enumerator, in files, JSON and reports.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "core/change.hpp"
#include "core/trace.hpp"
#include "heddle/detail/region.hpp"
#include "heddle/step.hpp"
#include "heddle/verdict.hpp"

namespace heddle {

// Each lists its enumerators in order.
constexpr auto spellings(Verdict /*tag*/) {
  return std::array{"holds", "violated", "error", "inconclusive", "unavailable"};
}
constexpr auto spellings(Kind /*tag*/) {
  return std::array{"not-linearizable", "property", "data-race", "invalid-access",
                    "no-progress",      "crash",    "mismatch"};
}
constexpr auto spellings(Coverage /*tag*/) {
  return std::array{"exhaustive", "bounded", "sampled"};
}
constexpr auto spellings(Expect /*tag*/) { return std::array{"holds", "violated", "either"}; }
constexpr auto spellings(Action /*tag*/) {
  return std::array{"read",         "write",     "load",     "store",       "exchange",
                    "compare_swap", "add",       "and",      "or",          "xor",
                    "min",          "max",       "fence",    "wait",        "flush",
                    "flush_local",  "flush_all", "barrier",  "choose",      "spawn",
                    "join",         "free",      "reuse",    "sync_block",  "sync_warp",
                    "ballot",       "shuffle",   "converge", "has_crashed", "use",
                    "increment",    "decrement"};
}
constexpr auto spellings(Route /*tag*/) { return std::array{"direct", "remote", "native"}; }
constexpr auto spellings(Order /*tag*/) {
  return std::array{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
}
constexpr auto spellings(Scope /*tag*/) { return std::array{"block", "device", "system"}; }
constexpr auto spellings(Strength::Form /*tag*/) {
  return std::array{"absent", "plain", "present"};
}
constexpr auto spellings(Change::Position /*tag*/) { return std::array{"before", "at", "after"}; }
constexpr auto spellings(detail::Format /*tag*/) {
  return std::array{"unsigned", "signed", "pointer", "tagged", "float",
                    "address",  "mutex",  "waiters", "wake-up"};
}
constexpr auto spellings(Reordering::Type /*tag*/) { return std::array{"stale", "early"}; }
constexpr auto spellings(Fault::Type /*tag*/) {
  return std::array{"invalid-access", "data-race", "check",     "crash",      "blocked",
                    "gave-up",        "hang",      "limit",     "killed",     "nondeterminism",
                    "livelock",       "mismatch",  "invariant", "unsupported"};
}

template <class Enum>
constexpr bool is_enumerator(Enum value) {
  return static_cast<std::size_t>(value) < spellings(Enum{}).size();
}

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return spellings(Enum{}).at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> enum_named(std::string_view name) {
  const auto names = spellings(Enum{});
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names.at(i)) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

}  // namespace heddle
