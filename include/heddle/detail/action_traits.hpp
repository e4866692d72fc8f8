// What each action does to the location that it touches.
#pragma once

#include "heddle/step.hpp"

namespace heddle::detail {

namespace trait {
constexpr unsigned reads = 1;
constexpr unsigned writes = 2;  // Or may, as a compare-and-swap does.
constexpr unsigned atomic = 4;
constexpr unsigned returns = 8;  // Its step has a result.
constexpr unsigned in_a_group = 16;
}  // namespace trait

// A switch, since kernels cannot index a host's array, and a new action cannot be forgotten in it.
constexpr unsigned traits_of(Action action) {
  using namespace trait;
  switch (action) {
    case Action::read: return reads | returns;
    case Action::write: return writes;
    case Action::load: return reads | returns | atomic;
    case Action::store: return writes | atomic;
    case Action::exchange:
    case Action::compare_swap:
    case Action::add:
    case Action::bit_and:
    case Action::bit_or:
    case Action::bit_xor:
    case Action::increment:
    case Action::decrement:
    case Action::min:
    case Action::max: return reads | returns | writes | atomic;
    case Action::choose:
    case Action::has_crashed:
    case Action::spawn: return returns;
    case Action::ballot:
    case Action::shuffle: return in_a_group | returns;
    case Action::sync_block:
    case Action::sync_warp:
    case Action::converge: return in_a_group;
    case Action::reuse:
    case Action::use:
    case Action::join:
    case Action::free:
    case Action::fence:
    case Action::wait:
    case Action::flush:
    case Action::flush_local:
    case Action::flush_all:
    case Action::barrier: break;
  }
  return 0;
}

constexpr unsigned effect_of(Action action) {
  return traits_of(action) & (trait::reads | trait::writes);
}

constexpr bool touches_memory(Action action) { return effect_of(action) != 0; }
constexpr bool only_reads(Action action) { return effect_of(action) == trait::reads; }
constexpr bool only_writes(Action action) { return effect_of(action) == trait::writes; }
constexpr bool has_result(Action action) { return (traits_of(action) & trait::returns) != 0; }
constexpr bool is_atomic(Action action) { return (traits_of(action) & trait::atomic) != 0; }
constexpr bool is_of_a_group(Action action) { return (traits_of(action) & trait::in_a_group) != 0; }
constexpr bool is_plain(Action action) { return touches_memory(action) && !is_atomic(action); }

}  // namespace heddle::detail
