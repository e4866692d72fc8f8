// The moves that a depth-first search by states need not make (Godefroid, 1996).
//
// Once all beyond a move has been searched, the same move after others that it commutes with leads
// to a state that has been searched too. Leaving it out only saves finding that state in the table,
// so unlike a sleep set that prunes states, these need not be stored with them.
#pragma once

#include <cstdint>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

// One for each state of the current path.
class SleepSets {
 public:
  struct Sleeper {
    Agent agent{};
    Footprint footprint;
    bool has_moments = false;  // That a monitor minds, so that their order is part of the state.
    bool only_sleeps = false;  // It is a whole failed try of a spin.
  };

  // Notes a move from the last state. It will sleep there unless it `stays_awake`.
  void note(const Event& event, bool has_moments, bool only_sleeps, bool stays_awake) {
    if (moves_.size() == made_) moves_.emplace_back();
    Sleeper& move = moves_[made_];
    move.agent = event.agent;
    move.footprint = event.footprint;
    move.has_moments = has_moments;
    move.only_sleeps = only_sleeps;
    if (!stays_awake) members_.push_back(made_);
    ++made_;
  }

  // Goes on to the first state, or to the one that the last move led to.
  void enter() {
    const auto end = members_.size();
    for (auto n = sets_.empty() ? end : sets_.back().first_member; n < end; ++n) {
      if (commute(moves_[members_[n]], moves_[made_ - 1])) members_.push_back(members_[n]);
    }
    sets_.push_back({end, made_});
  }

  void leave() {
    members_.resize(sets_.back().first_member);
    made_ = sets_.back().first_move;
    sets_.pop_back();
  }

  // Null unless the agent sleeps in the last state.
  [[nodiscard]] const Sleeper* find(Agent agent) const {
    for (auto n = sets_.back().first_member; n < members_.size(); ++n) {
      if (moves_[members_[n]].agent == agent) return &moves_[members_[n]];
    }
    return nullptr;
  }

 private:
  struct Set {
    std::size_t first_member;
    std::size_t first_move;
  };

  static bool commute(const Sleeper& a, const Sleeper& b) {
    return a.agent != b.agent && !(a.has_moments && b.has_moments) &&
           !a.footprint.conflicts_with(b.footprint);
  }

  std::vector<Set> sets_;
  std::vector<std::size_t> members_;  // Of each set in turn, as indices of moves.
  std::vector<Sleeper> moves_;        // They are reused, so that their vectors are allocated once.
  std::size_t made_ = 0;
};

}  // namespace heddle::model
