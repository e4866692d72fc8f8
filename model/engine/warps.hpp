// Lanes that run in lock step, as they did before Volta: one that leaves a spin waits at the end of
// the loop for the other lanes of its warp that are in that loop.
//
// It waits for those that are there when it leaves, so a lane that comes later disables nothing.
// Entering and leaving are transitions of their own, and conflict, so every order of them is tried.
//
// A branch is treated alike. But lanes come to a branch together, so an execution in which one
// comes after another has left says nothing about lock step. From there on nobody waits in it.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include "model/engine/event.hpp"

namespace heddle::model {

class Warps {
 public:
  void clear() {
    lanes_.clear();
    is_out_of_step_ = false;
  }
  // Actors are placed in order, or not at all if each makes progress of its own.
  void add_lane(std::uint32_t warp) { lanes_.push_back({warp}); }

  [[nodiscard]] bool has_company(Actor actor) const {
    const auto n = number(actor);
    const auto is_beside = [&](std::size_t other) {
      return other < lanes_.size() && lanes_[other].warp == lanes_[n].warp;
    };
    return !lanes_.empty() && (is_beside(n - 1) || is_beside(n + 1));
  }

  void enter(Actor actor, Site loop, Event& event) {
    event.footprint.touches.push_back({loop_members, reads});
    lanes_[number(actor)].loops.push_back(loop);
  }

  void enter_branch(Actor actor, Site branch, Event& event, EventId id) {
    Lane& own = lanes_[number(actor)];
    const auto nth =
        std::ranges::count_if(own.branches, [&](Site one) { return is_same(one, branch); });
    const auto has_left = [&](const Lane& other) {
      const auto is_it = [&](Site one) { return is_same(one, branch); };
      return other.warp == own.warp && std::ranges::count_if(other.branches, is_it) -
                                               std::ranges::count_if(other.loops, is_it) >
                                           nth;
    };
    if (!is_out_of_step_ && std::ranges::any_of(lanes_, has_left)) {
      is_out_of_step_ = true;
      for (Lane& lane : lanes_) {
        if (!std::exchange(lane.awaited, {}).empty()) lane.freed_by.push_back(id);
      }
    }
    own.branches.push_back(branch);
    enter(actor, branch, event);
  }
  [[nodiscard]] bool is_out_of_step() const { return is_out_of_step_; }

  void leave(Actor actor, Site loop, Event& event, EventId id) {
    event.footprint.touches.push_back({loop_members, writes});
    Lane& own = lanes_[number(actor)];
    own.loops.pop_back();
    own.end_of = loop;
    for (std::uint32_t n = 0; n < lanes_.size() && !is_out_of_step_; ++n) {
      Lane& other = lanes_[n];
      if (other.warp != own.warp || &other == &own) continue;
      if (is_same(other.end_of, loop) && std::erase(other.awaited, actor) > 0) {
        other.freed_by.push_back(id);
      }
      if (std::ranges::any_of(other.loops, [&](Site one) { return is_same(one, loop); })) {
        own.awaited.push_back(Actor{n});
      }
    }
  }

  [[nodiscard]] const std::vector<Actor>& awaited_by(Actor actor) const {
    return lanes_[number(actor)].awaited;
  }

  void await_nobody(Actor actor) { lanes_[number(actor)].awaited.clear(); }

  // Makes `event`, which ends the wait, come after those that it waited for.
  void go_on(Actor actor, Event& event) {
    auto& freed_by = lanes_[number(actor)].freed_by;
    event.causes.insert(event.causes.end(), freed_by.begin(), freed_by.end());
    freed_by.clear();
  }

 private:
  struct Lane {
    std::uint32_t warp;
    std::vector<Site> loops{};     // Those that it is in, outermost first.
    std::vector<Site> branches{};  // All that it has entered.
    Site end_of{};
    std::vector<Actor> awaited{};
    std::vector<EventId> freed_by{};
  };

  static bool is_same(Site a, Site b) {
    return a.line == b.line && std::string_view{a.file} == b.file;
  }

  std::vector<Lane> lanes_;
  bool is_out_of_step_ = false;
};

}  // namespace heddle::model
