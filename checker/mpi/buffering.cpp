#include "checker/mpi/buffering.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::mpi {

void Buffering::wait(const Call& waiting, const Pending& pending, bool could_go_another_way) {
  if (!run_.knows_matching) return;
  if (pending.sent && !pending.entrance.call->has(buffered))
    add(waiting, {pending.sent, true, {}}, could_go_another_way);
  if (pending.received) add(waiting, {pending.received, false, {}}, could_go_another_way);
  if (pending.meeting && pending.entrance.call->may_synchronise())
    add(waiting, {{}, false, pending.meeting}, could_go_another_way);
}

// Under the stand-in for MPI, a receive that is posted may not have been given its message yet.
void Buffering::add(const Call& waiting, const Awaited& awaited, bool could_go_another_way) {
  constexpr std::size_t most_ahead = 1U << 14U;
  Rank& own = ranks_[static_cast<std::size_t>(waiting.rank)];
  ++own.waits;
  if (own.ahead.empty() && blocker_of(awaited) == unknown) return;
  own.ahead.push_back({awaited, waiting, could_go_another_way});
  if (own.ahead.size() > most_ahead) own.ahead.pop_front();
  if (++added_ > 16 * ranks_.size() && !run_.circumstances.has_landings) advance();
}

std::int32_t Buffering::blocker_of(const Awaited& wait) const {
  const auto is_reached = [&](const Entrance& one) {
    return one.is_made() && at(one.call.rank).passed() >= one.position;
  };
  if (wait.meeting) {
    Meeting& meeting = *wait.meeting;
    while (meeting.reached < meeting.members.size() && is_reached(meeting.members[meeting.reached]))
      ++meeting.reached;
    return meeting.reached < meeting.ranks.size() ? meeting.ranks[meeting.reached] : unknown;
  }
  const Entrance& send = wait.message->send;
  if (wait.is_senders)
    return is_reached(wait.message->receive) ? unknown : wait.message->destination;
  return !send.is_made() || is_reached(send) ? unknown : send.call.rank;
}

bool Buffering::pass_what_is_free() {
  bool has_passed = false;
  for (Rank& rank : ranks_) {
    for (; !rank.ahead.empty() && blocker_of(rank.ahead.front()) == unknown; has_passed = true)
      rank.ahead.pop_front();
  }
  return has_passed;
}

// Each rank waits for at most one other, so a walk that meets its own track has found a cycle.
std::vector<std::int32_t> Buffering::find_cycle() const {
  std::vector<std::int32_t> walked_from(ranks_.size(), unknown);
  for (std::int32_t first = 0; first < std::ssize(ranks_); ++first) {
    std::vector<std::int32_t> path;
    for (auto rank = first; rank >= 0 && rank < std::ssize(ranks_) && !at(rank).ahead.empty();
         rank = blocker_of(at(rank).ahead.front())) {
      auto& mark = walked_from[static_cast<std::size_t>(rank)];
      if (mark == first) return {std::ranges::find(path, rank), path.end()};
      if (std::exchange(mark, first) != unknown) break;
      path.push_back(rank);
    }
  }
  return {};
}

void Buffering::advance() {
  added_ = 0;
  while (run_.knows_matching && !run_.breach) {
    if (pass_what_is_free()) continue;
    auto cycle = find_cycle();
    if (cycle.empty()) return;
    const auto first_of = [&](std::int32_t rank) -> const Wait& { return at(rank).ahead.front(); };
    const auto relies_on_buffering = [&](std::int32_t rank) {
      const Wait& wait = first_of(rank);
      return wait.is_senders ? 2 : wait.meeting && wait.call->pattern != Pattern::barrier ? 1 : 0;
    };
    std::rotate(cycle.begin(), std::ranges::max_element(cycle, {}, relies_on_buffering),
                cycle.end());
    if (std::ranges::none_of(cycle, [&](auto rank) { return first_of(rank).could_go_another_way; }))
      report(cycle);
    ranks_[static_cast<std::size_t>(cycle.front())].ahead.pop_front();
  }
}

void Buffering::report(const std::vector<std::int32_t>& cycle) {
  constexpr std::size_t most_named = 4;
  const Wait& first = at(cycle.front()).ahead.front();
  Breach breach{Kind::no_progress, "buffering",
                first.meeting
                    ? "this run ended only because MPI let the call return before all had "
                      "made it. Otherwise it waits for "
                    : "this run ended only because MPI buffered a message, which it need "
                      "not. Otherwise the call waits for "};
  for (const auto rank : cycle) breach.calls.push_back(at(rank).ahead.front().call);
  for (std::size_t n = 1; n < std::min(cycle.size(), most_named); ++n) {
    breach.what += fmt::format("rank {}, whose {} ({}) waits for ", cycle[n], breach.calls[n]->name,
                               breach.calls[n]->place);
  }
  if (cycle.size() > most_named)
    breach.what += fmt::format("{} more in turn, and the last for ", cycle.size() - most_named);
  breach.what +=
      cycle.size() == 1 ? "a later call of its own rank" : fmt::format("rank {}", cycle.front());
  run_.report_or_note(std::move(breach), run_.remarks.notes_buffering, "buffering");
}

}  // namespace heddle::mpi
