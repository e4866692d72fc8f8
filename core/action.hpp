// What an access leaves in memory, and what its step is called.
#pragma once

#include <cstdint>
#include <string_view>

#include "heddle/detail/access.hpp"
#include "heddle/detail/action_traits.hpp"
#include "heddle/step.hpp"

namespace heddle {

using detail::has_result;
using detail::is_of_a_group;
using detail::is_plain;
using detail::only_reads;
using detail::only_writes;
using detail::touches_memory;

// The low `size` bytes of `word`, as a signed number.
constexpr std::int64_t sign_extended(Word word, std::uint32_t size) {
  const auto unused = size < sizeof(Word) && size > 0 ? 64 - 8 * size : 0;
  return static_cast<std::int64_t>(word << unused) >> unused;
}

constexpr bool acquires(Order order) { return order != Order::relaxed && order != Order::release; }
constexpr bool releases(Order order) { return order >= Order::release; }

// As MPI sees it.
constexpr bool have_one_datatype(const Step& a, const Step& b) {
  return a.size == b.size && a.is_signed == b.is_signed && a.is_float == b.is_float;
}

// What a read-modify-write leaves in a location that held `before`.
Word modified(const detail::Access& access, Word before);
// The same for any access of any size. A read leaves what it found.
detail::Bits left_by(const detail::Access& access, detail::Bits found);

constexpr bool is_lost_swap(const detail::Access& access, detail::Bits found) {
  return access.action == Action::compare_swap &&
         found != detail::Bits{access.expected, access.expected_high};
}

// What was asked for, as far as the step tells.
detail::Access access_of(const Step& step);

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
  step.is_float = access.is_float;
  step.queue = access.queue;
  step.is_speculative = access.is_speculative;
  step.operand_high = access.operand.high;
  step.expected_high = access.expected_high;
}

}  // namespace heddle
