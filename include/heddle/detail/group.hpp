// The steps that the lanes of a warp or a block take together: who takes part, what each gets, and
// how they meet on real processors.
#pragma once

#include <cstdint>

#include "heddle/detail/access.hpp"
#include "heddle/detail/action_traits.hpp"
#include "heddle/grid.hpp"

// Before a loop that a kernel should have one copy of.
#ifdef __CUDA_ARCH__
#define HEDDLE_DETAIL_ROLLED _Pragma("unroll 1")
#else
#define HEDDLE_DETAIL_ROLLED
#endif

namespace heddle::detail {

// Successive actors.
struct Group {
  std::uint32_t first = 0;
  std::uint32_t size = 0;
};

HEDDLE_FN constexpr Group group_for(Action action, Actor actor, std::uint32_t actors, Grid grid) {
  const std::uint32_t full = action == Action::sync_block ? grid.warps * grid.lanes : grid.lanes;
  const std::uint32_t first = number(actor) / full * full;
  return {first, actors - first < full ? actors - first : full};
}

// The others order no memory.
HEDDLE_FN constexpr bool is_a_barrier(Action action) {
  return action == Action::sync_block || action == Action::sync_warp;
}

// All that meet must agree on it. Since Volta, the lanes of a warp may come from different lines.
HEDDLE_FN constexpr std::uint32_t purpose_of(const Access& access) {
  const std::uint32_t line = access.action == Action::sync_block ? access.site.line : 0;
  return line << 8U | static_cast<std::uint32_t>(access.action);
}

// What the `operand` of the group's `member` adds to the result of `own`.
HEDDLE_FN constexpr Word share_of(const Access& own, std::uint32_t member, Word operand) {
  if (own.action == Action::ballot) return operand << member;
  return own.action == Action::shuffle && member == own.expected ? operand : 0;
}

// An atomic on one of heddle's own words. A compare-and-swap expects 0.
template <class Hardware, Action action, class T>
HEDDLE_INLINE T keep_books(T& word, Word operand = 0, Order order = Order::relaxed) {
  const Access access{.action = action,
                      .order = order,
                      .scope = Scope::device,
                      .size = sizeof(T),
                      .operand = {operand}};
  return static_cast<T>(
      Hardware::access(access, reinterpret_cast<std::byte*>(&word), Known<action, T>{}).low);
}

// What one actor tells its groups. Only it writes here, and it starts as zeros.
struct Attendance {
  // For its warp and its block, and for odd and even meetings: its purpose, and the halves of its
  // operand. Each has the meeting's number above it, so that no fence is needed to trust it.
  Word arrivals[2][2][3];
  std::uint32_t meetings[2];
  std::uint32_t first_missed[2];  // Once it has finished: the meeting that it will not come to.
};

struct Meeting {
  enum class Outcome : std::uint8_t { met, has_finished, is_elsewhere, is_not_full };

  Outcome outcome{};
  std::uint32_t other = 0;  // Who kept them from meeting.
  Word result = 0;
};

// These run on real processors, and `all` has one for each actor.
template <class Hardware>
struct Rendezvous {
  HEDDLE_INLINE static void arrive(Attendance& own, std::uint32_t purpose, Word operand) {
    const int level = level_of(purpose);
    const Word meeting = ++own.meetings[level];
    const Word parts[3]{purpose, operand & 0xFFFF'FFFF, operand >> 32U};
    for (int part = 0; part < 3; ++part) {
      keep_books<Hardware, Action::store>(own.arrivals[level][meeting % 2][part],
                                          meeting << 32U | parts[part]);
    }
  }

  // How the meeting that `self` has arrived at stands. A shuffle reads `lane`.
  HEDDLE_INLINE static Meeting look(Attendance* all, Actor self, Group group, std::uint32_t purpose,
                                    Word lane) {
    const int level = level_of(purpose);
    const std::uint32_t meeting = all[number(self)].meetings[level];
    Word result = 0;
    HEDDLE_DETAIL_ROLLED
    for (auto other = group.first; other < group.first + group.size; ++other) {
      std::uint32_t told[3];
      for (int part = 0; part < 3; ++part) {
        const Word word =
            keep_books<Hardware, Action::load>(all[other].arrivals[level][meeting % 2][part]);
        told[part] = static_cast<std::uint32_t>(word);
        if (word >> 32U == meeting) continue;
        const bool has_finished =
            keep_books<Hardware, Action::load>(all[other].first_missed[level]) == meeting;
        return {has_finished ? Meeting::Outcome::has_finished : Meeting::Outcome::is_not_full,
                other};
      }
      if (told[0] != purpose) return {Meeting::Outcome::is_elsewhere, other};
      result |= share_of({.action = static_cast<Action>(purpose & 0xFFU), .expected = lane},
                         other - group.first, Word{told[2]} << 32U | told[1]);
    }
    return {.result = result};
  }

  // It calls `wait()` for as long as a member has not come.
  template <class Wait>
  HEDDLE_INLINE static Meeting meet(const Access& access, Actor self, Group group, Attendance* all,
                                    Wait wait) {
    if (is_a_barrier(access.action)) Hardware::fence(Order::release, Scope::block);
    arrive(all[number(self)], purpose_of(access), access.operand.low);
    for (;; wait()) {
      const Meeting meeting = look(all, self, group, purpose_of(access), access.expected);
      if (meeting.outcome == Meeting::Outcome::is_not_full) continue;
      if (is_a_barrier(access.action)) Hardware::fence(Order::acquire, Scope::block);
      return meeting;
    }
  }

  HEDDLE_INLINE static void finish(Attendance& own) {
    for (int level = 0; level < 2; ++level)
      keep_books<Hardware, Action::store>(own.first_missed[level], own.meetings[level] + 1);
  }

 private:
  HEDDLE_FN static constexpr int level_of(std::uint32_t purpose) {
    return static_cast<Action>(purpose & 0xFFU) == Action::sync_block ? 1 : 0;
  }
};

}  // namespace heddle::detail
