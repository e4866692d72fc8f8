// The barrier of one phase. An actor that has no operations left counts as having arrived.
#pragma once

#include <algorithm>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

class Barrier {
 public:
  void reset(std::size_t actors) {
    members_.resize(actors);
    for (Member& member : members_) {
      member.arrivals.clear();
      member.has_retired = false;
      member.last_event = no_event;
    }
  }

  [[nodiscard]] bool has_member(Actor actor) const { return number(actor) < members_.size(); }

  void arrive(Actor actor, EventId event) { members_[number(actor)].arrivals.push_back(event); }

  void retire(Actor actor, EventId last_event) {
    members_[number(actor)].has_retired = true;
    members_[number(actor)].last_event = last_event;
  }

  // Takes back the last event, which was the actor's.
  void undo(Actor actor, EventId event) {
    Member& member = members_[number(actor)];
    if (!member.arrivals.empty() && member.arrivals.back() == event) member.arrivals.pop_back();
    if (member.last_event == event) member.has_retired = false;
  }

  [[nodiscard]] bool is_open_to(Actor actor) const {
    return std::ranges::all_of(members_, [meeting = meeting_of(actor)](const Member& member) {
      return member.has_retired || member.arrivals.size() > meeting;
    });
  }

  void leave(Actor actor, Event& event) const {
    const auto meeting = meeting_of(actor);
    for (const Member& member : members_) {
      const auto cause =
          member.arrivals.size() > meeting ? member.arrivals[meeting] : member.last_event;
      if (cause != no_event) event.causes.push_back(cause);
    }
  }

 private:
  struct Member {
    std::vector<EventId> arrivals;
    bool has_retired = false;
    EventId last_event = no_event;
  };

  [[nodiscard]] std::size_t meeting_of(Actor actor) const {
    return members_[number(actor)].arrivals.size() - 1;
  }

  std::vector<Member> members_;
};

}  // namespace heddle::model
