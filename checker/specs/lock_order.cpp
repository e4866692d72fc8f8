// The guided search for a mutex or a read-write lock, where `seq` orders all of each actor's
// operations and so pairs its locks with its unlocks. Of two pairs that exclude each other, one
// must unlock before the other locks. Every linearization meets that demand, so a refutation is a
// violation.
#include <algorithm>
#include <numeric>

#include "checker/linearizability/ordering.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/zones.hpp"

namespace heddle {
namespace {

using Index = History::Index;

struct Role {
  enum class Does : std::uint8_t { nothing, lock, unlock };

  Does does = Does::nothing;
  bool is_shared = false;
  Index partner = none;
};

// Gives whether `seq` settles the pairs. An operation that is pending must be its actor's last.
bool pair_by_seq(const History& history, std::vector<Role>& roles) {
  std::vector<Index> order(history.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index i) {
    return std::pair{history[i].actor, history[i].seq};
  });
  std::array<std::vector<Index>, 2> held;
  Index before = none;
  for (const Index i : order) {
    const bool follows = before != none && history[before].actor == history[i].actor;
    if (follows && (history[i].seq == Operation::no_seq || history[before].pending())) return false;
    if (!follows) held = {};
    before = i;
    auto& locks = held.at(roles[i].is_shared ? 1 : 0);
    if (roles[i].does == Role::Does::lock) locks.push_back(i);
    if (roles[i].does != Role::Does::unlock || locks.empty()) continue;
    roles[i].partner = locks.back();
    roles[locks.back()].partner = i;
    locks.pop_back();
  }
  return true;
}

void review_holders(Ordering& ordering, const std::vector<Role>& roles) {
  std::vector<Index> held;
  for (const Index i : ordering.effective()) {
    if (roles[i].does == Role::Does::unlock) std::erase(held, roles[i].partner);
    if (roles[i].does != Role::Does::lock) continue;
    if (!ordering.spend(held.size())) return;
    for (const Index other : held) {
      if (roles[i].is_shared && roles[other].is_shared) continue;
      std::vector<Ordering::Before> ways;
      std::vector about{i, other};
      for (const auto& [first, second] : {std::pair{other, i}, std::pair{i, other}}) {
        if (roles[first].partner == none) continue;
        ways.push_back({roles[first].partner, second});
        about.push_back(roles[first].partner);
      }
      ordering.demand(ways, about);
    }
    held.push_back(i);
  }
}

std::optional<Finding> order_locks(const History& history, const SearchLimits& limits,
                                   std::vector<Role> roles) {
  if (!history.seq_adds_order() || !pair_by_seq(history, roles)) return std::nullopt;
  for (Index i = 0; i < history.size(); ++i) {
    if (roles[i].partner != none) continue;
    if (history[i].pending()) roles[i].does = Role::Does::nothing;
    if (roles[i].does == Role::Does::unlock) return stray_unlock(history, i);
  }
  // A lock may have waited long, so it starts at its return.
  const auto guess = [&](Index i) {
    if (roles[i].does == Role::Does::nothing) return Ordering::middle(history[i]);
    return roles[i].does == Role::Does::lock ? history[i].returned : history[i].called;
  };
  Ordering ordering{history, Ordering::guessed(history, guess), limits};
  if (ordering.settle([&] { review_holders(ordering, roles); }) == Ordering::Outcome::refuted) {
    return no_order(history, ordering);
  }
  return ordering.is_linearization() ? std::optional{Finding{}} : std::nullopt;
}

}  // namespace

// Whether a try_lock had a reason to fail is left to the general search.
std::optional<Finding> order_mutex(const History& history, const SearchLimits& limits) {
  std::vector<Role> roles(history.size());
  for (Index i = 0; i < history.size(); ++i) {
    if (history.is(i, MutexOp::acquire) || history.is(i, MutexOp::release)) {
      return count_holders(history);
    }
    if (history.is(i, MutexOp::try_lock) && !history[i].result.is_true()) continue;
    roles[i].does = history.is(i, MutexOp::unlock) ? Role::Does::unlock : Role::Does::lock;
  }
  return order_locks(history, limits, std::move(roles));
}

std::optional<Finding> order_rwlock(const History& history, const SearchLimits& limits) {
  std::vector<Role> roles;
  for (Index i = 0; i < history.size(); ++i) {
    const RwLockOp op{history.op(i)};
    const bool locks = op == RwLockOp::lock || op == RwLockOp::lock_shared;
    roles.push_back({locks ? Role::Does::lock : Role::Does::unlock,
                     op == RwLockOp::lock_shared || op == RwLockOp::unlock_shared});
  }
  return order_locks(history, limits, std::move(roles));
}

}  // namespace heddle
