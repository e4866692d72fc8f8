#include "model/search/state_search.hpp"

#include <algorithm>

#include "base/concurrent_set.hpp"
#include "base/random.hpp"
#include "model/search/sleep_sets.hpp"
#include "model/search/state_walk.hpp"

namespace heddle::model {
namespace {

constexpr std::uint64_t states_between_counts = 256;
constexpr std::uint64_t states_before_an_estimate = 20'000;

class StateSearch {
 public:
  StateSearch(Search& search, Submitter& submitter, const StateLimits& limits,
              const std::function<void(double)>& report)
      : search_{search},
        submitter_{submitter},
        limits_{limits},
        report_{report},
        visited_{limits.shared.visited()},
        walk_{search, {.counts_laps = true, .has_footprints = true}} {}
  StateSearch(const StateSearch&) = delete;
  StateSearch& operator=(const StateSearch&) = delete;
  ~StateSearch() { limits_.shared.states += uncounted_; }

  std::optional<Outcome> run() {
    if (walk_.has_ended()) return std::nullopt;
    enter();
    while (!frames_.empty()) {
      if (frames_.back().left == 0) {
        frames_.pop_back();
        sleep_sets_.leave();
        if (!leave()) return std::nullopt;
        continue;
      }
      if (search_.must_stop(1)) return Outcome::stopped;
      if (!advance()) continue;
      if (search_.engine.learn()) return Outcome::again;
      if (is_needless(walk_.has_only_slept()) || visited_->contains(walk_.key())) {
        walk_.back();
      } else if (!walk_.has_ended()) {
        enter();
      } else if (const auto outcome = end(); outcome != Outcome::go_on) {
        return outcome;
      }
    }
    return Outcome::finished;
  }

 private:
  struct Frame {
    std::uint32_t left;  // Options.
    std::uint32_t option;
    std::uint32_t variant = 0;
    bool has_done_more = false;
  };

  void enter() {
    const auto options = static_cast<std::uint32_t>(walk_.options().size());
    const auto first =
        limits_.order == 0 ? 0 : Random{walk_.key().low ^ limits_.order}.below(options);
    frames_.push_back({options, first});
    sleep_sets_.enter();
  }

  // Returns whether the next move had to be made.
  bool advance() {
    Frame& frame = frames_.back();
    const auto count = walk_.options().size();
    const auto [name, agent] = walk_.options()[frame.option];
    const auto variant = std::exchange(frame.variant, 0);
    const auto option =
        std::exchange(frame.option, frame.option + 1 == count ? 0 : frame.option + 1);
    --frame.left;
    if (const auto* sleeper = sleep_sets_.find(agent); sleeper != nullptr && is_fair_) {
      if (is_needless(sleeper->only_sleeps) || !sleeper->only_sleeps) return false;
    }
    walk_.step({static_cast<std::uint32_t>(name), variant});
    if (variant + 1 < walk_.variants()) {
      frame = {frame.left + 1, option, variant + 1, frame.has_done_more};
    }
    sleep_sets_.note(search_.engine.execution().event(), walk_.has_told_monitors(),
                     walk_.has_only_slept(), walk_.variants() > 1 || walk_.has_ended());
    return true;
  }

  // Of the move that has come up. An actor that only falls asleep can do no more than before. That
  // matters only for a hang, so it is followed only if no other move does more.
  bool is_needless(bool only_sleeps) {
    Frame& frame = frames_.back();
    if (only_sleeps && is_fair_) return frame.has_done_more || frame.left > 0;
    frame.has_done_more = true;
    return false;
  }

  std::optional<Outcome> end() {
    const bool speaks_for_all = walk_.speaks_for_all();
    if (const Outcome outcome = submitter_.submit_as_run(); outcome != Outcome::go_on)
      return outcome;
    if (!speaks_for_all) limits_.shared.has_given_up_states = true;
    if (!speaks_for_all || !leave()) return std::nullopt;
    return Outcome::go_on;
  }

  // Returns whether the search may go on.
  bool leave() {
    uncounted_ += visited_->insert(walk_.key()) ? 1 : 0;
    walk_.back();
    if (uncounted_ < states_between_counts || frames_.empty()) return true;
    SharedSearch& shared = limits_.shared;
    const auto states = shared.states += std::exchange(uncounted_, 0);
    if (static_cast<double>(states) > limits_.most_states || !search_.has_room_for(0)) {
      shared.has_given_up_states = true;
    }
    if (limits_.order == 0 && states >= next_estimate_) {
      report_(part_done(states));
      next_estimate_ = states + states / 4;
    }
    return !shared.has_given_up_states;
  }

  // The part of the states on some random walks that have been searched. Each walk favours some
  // agents, or all would keep to the few states in which the actors have come equally far.
  double part_done(std::uint64_t states) {
    Random random{states};
    StateWalk walk{search_, {.counts_laps = true}};
    double steps = 1;
    double known = 0;
    for (; steps * 50 < static_cast<double>(states); walk.go_to({})) {
      const auto favour = random.next();
      const auto priority = [&](const StateWalk::Option& option) {
        return random.below(8 + Random{favour ^ number(owner_of(option.name))}.below(64));
      };
      while (!walk.has_ended()) {
        std::pair<std::uint32_t, Agent> best{0, walk.options().front().name};
        for (const auto& option : walk.options())
          best = std::max(best, {priority(option), option.name});
        walk.step({static_cast<std::uint32_t>(best.second), random.below(2)});
        ++steps;
        known += visited_->contains(walk.key()) ? 1 : 0;
      }
    }
    return known / steps;
  }

  Search& search_;
  Submitter& submitter_;
  const StateLimits& limits_;
  const std::function<void(double)>& report_;
  std::shared_ptr<ConcurrentSet> visited_;
  StateWalk walk_;
  bool is_fair_ = !search_.engine.may_end_anywhere();
  std::vector<Frame> frames_;
  SleepSets sleep_sets_;
  std::uint64_t uncounted_ = 0;
  std::uint64_t next_estimate_ = states_before_an_estimate;
};

}  // namespace

std::optional<Outcome> search_states(Search& search, Submitter& submitter,
                                     const StateLimits& limits,
                                     const std::function<void(double)>& report) {
  if (limits.shared.has_given_up_states) return std::nullopt;
  return StateSearch{search, submitter, limits, report}.run();
}

}  // namespace heddle::model
