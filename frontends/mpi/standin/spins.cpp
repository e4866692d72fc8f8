#include "frontends/mpi/standin/spins.hpp"

#include <algorithm>

namespace heddle::mpi::standin {
namespace {

// A loop that does more than this in one try is not taken for a spin.
constexpr std::size_t most_visits = 256;
constexpr std::size_t most_looks = 1024;
constexpr std::size_t most_stores = 64;
constexpr std::int64_t largest_store = 256;

std::string_view text_at(Stretch bytes) {
  return {reinterpret_cast<const char*>(bytes.start), static_cast<std::size_t>(bytes.size)};
}

}  // namespace

void Spins::note_store(Stretch bytes) {
  if (!is_in_a_try()) return;
  if (bytes.size > largest_store || stores_.size() == most_stores) return note_effect();
  const auto is_the_same = [&](const Store& one) {
    return one.bytes.start == bytes.start && one.bytes.size == bytes.size;
  };
  if (std::ranges::none_of(stores_, is_the_same))
    stores_.push_back({bytes, std::string{text_at(bytes)}});
}

void Spins::note_look(Look look) {
  if (!is_in_a_try()) return;
  const auto is_the_same = [&](const Look& one) {
    return !look.would_succeed && one.owner == look.owner && one.bytes.start == look.bytes.start &&
           one.bytes.size == look.bytes.size && one.seen == look.seen;
  };
  if (std::ranges::any_of(std::span{looks_}.subspan(visits_.back().looks), is_the_same)) return;
  if (looks_.size() == most_looks) return note_effect();
  looks_.push_back(std::move(look));
}

// A large stack is hashed only at a call that the rank has made before.
bool Spins::visit(const void* site, std::span<const std::byte> state, std::uint32_t locks,
                  std::size_t in_flight) {
  constexpr std::size_t small_stack = 256;
  const auto has_changed = [](const Store& one) { return text_at(one.bytes) != one.before; };
  if (visits_.size() == most_visits || std::ranges::any_of(stores_, has_changed)) note_effect();
  stores_.clear();
  Hash hash = Hash::of(visits_.size());
  if (state.size() <= small_stack || std::ranges::count(visits_, site, &Visit::site) > 0)
    hash = Hash::of(in_flight).add_bytes(state);
  for (auto one = visits_.rbegin(); one != visits_.rend() && one->locks >= locks; ++one) {
    if (one->site != site || one->state != hash) continue;
    first_look_ = one->looks;
    return true;
  }
  visits_.push_back({site, hash, locks, looks_.size()});
  return false;
}

}  // namespace heddle::mpi::standin
