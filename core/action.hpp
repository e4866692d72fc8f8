// What each action does to the location that it touches.
#pragma once

#include <cstdint>
#include <string_view>

#include "heddle/detail/port.hpp"
#include "heddle/step.hpp"

namespace heddle {

constexpr bool touches_memory(Action action) { return action <= Action::max; }
constexpr bool is_plain(Action action) { return action <= Action::write; }
constexpr bool only_reads(Action action) {
  return action == Action::read || action == Action::load;
}
constexpr bool only_writes(Action action) {
  return action == Action::write || action == Action::store;
}
constexpr bool has_result(Action action) {
  return (touches_memory(action) && !only_writes(action)) || action == Action::choose;
}

// The low `size` bytes of `word`, as a signed number.
constexpr std::int64_t sign_extended(Word word, std::uint32_t size) {
  const auto unused = size < sizeof(Word) && size > 0 ? 64 - 8 * size : 0;
  return static_cast<std::int64_t>(word << unused) >> unused;
}

// What a read-modify-write leaves in a location that held `before`.
Word modified(const detail::Access& access, Word before);

// The name of the function that takes such a step: a remote read is a "get".
std::string_view verb(Action action, Route route);

// Makes a new `step` the one that `access` begins. In place, since machines take millions a second.
inline void describe_in(Step& step, const detail::Access& access, std::uint32_t operation,
                        Time started) {
  step.started = started;
  step.operation = operation;
  step.size = access.size;
  step.address = access.address;
  step.operand = access.operand.low;
  step.expected = access.expected;
  step.site = access.site;
  step.action = access.action;
  step.route = access.route;
  step.order = access.order;
  step.scope = access.scope;
  step.is_signed = access.is_signed;
}

}  // namespace heddle
