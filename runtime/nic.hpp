// What an RDMA NIC may do with an access. These rules are all that the `rdma-*` machines and the
// emulated NIC have in common, so each tests the other.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/action.hpp"
#include "heddle/detail/region.hpp"
#include "heddle/settings.hpp"

namespace heddle {

// A READ or WRITE is cut into fragments at each multiple of `granule`.
struct NicKind {
  std::string_view name;
  std::string_view summary;
  std::uint32_t granule;
  bool ascends;  // Otherwise the fragments go in any order.
};

// Each allows all that the later ones do.
constexpr std::array<NicKind, 3> nic_kinds{{
    {"rdma-word", "An RDMA NIC that moves a word at once, in any order.", sizeof(Word), false},
    {"rdma-line", "An RDMA NIC that moves a line at once, in any order.", detail::line_size, false},
    {"rdma-ordered", "An RDMA NIC that moves a line at once, in ascending order.",
     detail::line_size, true},
}};

// Null if there is none of that name.
constexpr const NicKind* find_nic(std::string_view name) {
  for (const NicKind& kind : nic_kinds) {
    if (kind.name == name) return &kind;
  }
  return nullptr;
}

// A run that has this fact was served by software in place of a NIC.
constexpr const char* emulator_fact = "emulator";

// The names are those of IBV_ATOMIC_HCA and IBV_ATOMIC_GLOB.
inline Parameter atomics_parameter() {
  return {"atomics",
          "hca",
          "Whether the NIC's atomics are atomic only against its own, or the CPU's too.",
          {"hca", "global"}};
}

inline bool has_global_atomics(const Settings& settings) {
  return settings.entries().contains("atomics") && settings.text("atomics") == "global";
}

inline Parameter relaxed_ordering_parameter() {
  return {"relaxed-ordering",
          "off",
          "Whether the WRITEs of one queue pair may land in any order.",
          {"on", "off"}};
}

inline bool has_relaxed_ordering(const Settings& settings) {
  return settings.entries().contains("relaxed-ordering") &&
         settings.text("relaxed-ordering") == "on";
}

// Whether an access moves its fragments in ascending order.
constexpr bool ascends(const NicKind& kind, const detail::Access& access, bool is_relaxed) {
  return kind.ascends && !(is_relaxed && access.action == Action::write);
}

// Whether the NIC reads, modifies and writes. A fetch is only a READ of one word.
constexpr bool is_nic_atomic(Action action) { return !is_plain(action) && action != Action::load; }

// Of two accesses of one actor: whether `later` begins only when all of `earlier` has taken effect.
constexpr bool must_follow(const detail::Access& later, const detail::Access& earlier,
                           bool is_relaxed) {
  if (later.address.rank != earlier.address.rank || later.queue != earlier.queue) return false;
  if (is_relaxed && earlier.action == Action::write && later.action == Action::write) return false;
  if (only_writes(earlier.action) || later.fenced) return true;
  return !is_plain(later.action) && !is_plain(earlier.action) &&
         later.address.offset / sizeof(Word) == earlier.address.offset / sizeof(Word);
}

// A NIC's atomics work on whole words. This is the word that holds the location of one.
constexpr std::uint32_t word_around(const detail::Access& access) {
  return access.address.offset & ~std::uint32_t{sizeof(Word) - 1};
}

struct WordUpdate {
  Word found;  // In the location itself.
  Word left;   // In the whole word.
  bool writes;
};

// What an atomic of the NIC does, if the word around it held `word`.
inline WordUpdate update_word(const detail::Access& access, Word word) {
  const auto shift = 8 * (access.address.offset - word_around(access));
  const Word mask = (~Word{0} >> (64 - 8 * access.size)) << shift;
  const Word found = (word & mask) >> shift;
  const Word after = access.action == Action::store ? access.operand.low : modified(access, found);
  return {found, (word & ~mask) | ((after << shift) & mask), !is_lost_swap(access, {found})};
}

}  // namespace heddle
