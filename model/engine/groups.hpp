// The meetings of the lanes of each warp and each block, in one phase. A lane's nth step with its
// warp meets the nth of every other.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "heddle/detail/group.hpp"
#include "model/engine/event.hpp"

namespace heddle::model {

class Groups {
 public:
  void reset(std::size_t actors) {
    members_.resize(actors);
    for (Member& member : members_) {
      for (auto& arrivals : member.arrivals) arrivals.clear();
      member.has_finished = false;
    }
  }

  // Gives a name for the meeting.
  std::uint64_t arrive(Actor actor, const detail::Access& access, detail::Group group,
                       EventId event) {
    auto& arrivals = members_[number(actor)].arrivals.at(level_of(access));
    arrivals.push_back({event, detail::purpose_of(access), access.operand.low});
    return arrivals.size() << 32U | group.first << 1U | level_of(access);
  }

  void finish(Actor actor, EventId last_event) {
    members_[number(actor)].has_finished = true;
    members_[number(actor)].last_event = last_event;
  }

  // Takes back the last event, which was the actor's.
  void undo(Actor actor, EventId event) {
    Member& member = members_[number(actor)];
    for (auto& arrivals : member.arrivals) {
      if (!arrivals.empty() && arrivals.back().event == event) arrivals.pop_back();
    }
    if (member.last_event == event) member.has_finished = false;
  }

  // Whether each lane has come, or never will.
  [[nodiscard]] bool is_open_to(Actor actor, const detail::Access& access,
                                detail::Group group) const {
    return std::ranges::all_of(
        std::span{members_}.subspan(group.first, group.size), [&](const Member& member) {
          return member.has_finished || arrival_of(member, actor, access) != nullptr;
        });
  }

  detail::Meeting leave(Actor actor, const detail::Access& access, detail::Group group,
                        Event& event) const {
    using Outcome = detail::Meeting::Outcome;
    detail::Meeting meeting;
    for (auto n = group.size; n-- > 0;) {
      const Member& member = members_[group.first + n];
      const Arrival* arrival = arrival_of(member, actor, access);
      const EventId cause = arrival != nullptr ? arrival->event : member.last_event;
      if (cause != no_event) event.causes.push_back(cause);
      if (arrival != nullptr && arrival->purpose == detail::purpose_of(access)) {
        meeting.result |= detail::share_of(access, n, arrival->operand);
      } else {
        meeting = {arrival == nullptr ? Outcome::has_finished : Outcome::is_elsewhere,
                   group.first + n};
      }
    }
    return meeting;
  }

 private:
  struct Arrival {
    EventId event;
    std::uint32_t purpose;
    Word operand;
  };
  struct Member {
    std::array<std::vector<Arrival>, 2> arrivals;  // With its warp, and with its block.
    bool has_finished = false;
    EventId last_event = no_event;
  };

  static std::uint32_t level_of(const detail::Access& access) {
    return access.action == Action::sync_block ? 1 : 0;
  }

  // At the meeting that `actor` has come to last. Null if the member has not come.
  [[nodiscard]] const Arrival* arrival_of(const Member& member, Actor actor,
                                          const detail::Access& access) const {
    const auto meeting = members_[number(actor)].arrivals.at(level_of(access)).size() - 1;
    const auto& arrivals = member.arrivals.at(level_of(access));
    return meeting < arrivals.size() ? &arrivals[meeting] : nullptr;
  }

  std::vector<Member> members_;
};

}  // namespace heddle::model
