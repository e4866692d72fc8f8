// Strategy `dpor`: Source-DPOR with sleep sets (Abdulla, Aronis, Jonsson and Sagonas, "Optimal
// dynamic partial order reduction", 2014, algorithm 1).
//
// Executions that differ only in the order of transitions that do not conflict are equivalent. Two
// conflicting events race if nothing else orders them. For each race, the node before the first
// event must try some agent that can begin an execution with the race reversed; that reaches every
// class. An agent that has been tried sleeps until something conflicts with it; that completes no
// class twice.
//
// Where the scheduler may starve actors or withhold accesses, an execution ends in a hang as soon
// as no agent that is *owed* a move is enabled. An owed agent moves on every way to such a state,
// so trying owed agents as usual loses none. A node at which any other is tried or sleeps tries
// every agent, and sleep sets alone reach every state (Godefroid, 1996). The same makes a node's
// subtrees independent of each other, so that the search can be split there.
#include <algorithm>

#include "model/engine/execution.hpp"
#include "model/search/event_set.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class Dpor final : public Strategy {
 public:
  explicit Dpor(const std::vector<Agent>& not_owed) : not_owed_{not_owed} {}

  [[nodiscard]] bool needs_plan() const override { return true; }
  [[nodiscard]] bool needs_footprints() const override { return true; }
  [[nodiscard]] bool is_reduced() const override { return true; }
  [[nodiscard]] std::span<const EventId> rivals_of(EventId event) const override {
    return nodes_[event].rivals;
  }

  std::unique_ptr<Strategy> split() override {
    const EventId fork = first_fork();
    if (!has_run_ || fork == length_) return nullptr;
    auto rest = std::make_unique<Dpor>(not_owed_);
    rest->nodes_.assign(nodes_.begin(), nodes_.begin() + fork + 1);
    rest->nodes_.back().want_all();
    rest->length_ = fork + 1;
    rest->has_begun_ = nodes_[fork].is_given_away = true;
    return rest;
  }

  [[nodiscard]] std::size_t depth() const override { return first_fork(); }

  [[nodiscard]] bool was_blocked() const override { return was_blocked_; }

  bool begin_execution() override {
    depth_ = 0;
    was_blocked_ = false;
    has_run_ = true;
    if (!std::exchange(has_begun_, true)) return true;
    while (length_ > 0 && !advance(nodes_[length_ - 1])) --length_;
    first_new_ = length_ - 1;
    return length_ > 0;
  }

  // What the starved agents would have done has not been seen, and nor have its races.
  void end_execution() override {
    for (EventId id = 0; id < length_ && !was_blocked_ && !not_owed_.empty(); ++id)
      nodes_[id].want_all();
  }

  Agent choose(std::span<const Agent> enabled) override {
    was_blocked_ = depth_ == length_ && !extend(enabled);
    return was_blocked_ ? no_agent : nodes_[depth_].agent();
  }

  std::uint32_t pick(std::uint32_t count) override {
    nodes_[depth_].variants = count;
    return std::min(nodes_[depth_].variant, count - 1);
  }

  void observe(const Event& event) override {
    if (depth_ >= first_new_) record(event);
    ++depth_;
  }

 private:
  enum class Plan : std::uint8_t { none, wanted, tried, asleep };

  struct Option {
    Agent agent;
    bool is_owed = true;
    Plan plan = Plan::none;
    // If it is tried or asleep: the node where it was tried, and its place among those tried there.
    EventId tried_at = 0;
    std::uint32_t attempt = 0;
  };

  // The state before an event of the current execution, and that event. Nodes are reused, so that
  // their vectors are allocated once.
  struct Node {
    std::vector<Option> options;
    std::vector<Footprint> attempts;  // Each covers all variants of its agent's transition.
    std::uint32_t attempts_made = 0;
    std::size_t chosen = 0;
    std::uint32_t variant = 0;
    std::uint32_t variants = 1;
    Footprint footprint;
    EventSet past;  // What happens before the event, within its phase.
    std::vector<EventId> rivals;
    bool is_given_away = false;  // Another search makes its other choices.

    [[nodiscard]] Agent agent() const { return options[chosen].agent; }
    void want_all() {
      for (Option& option : options) option.plan = std::max(option.plan, Plan::wanted);
    }
    [[nodiscard]] Option* find(Agent agent) {
      const auto found = std::ranges::find(options, agent, &Option::agent);
      return found == options.end() ? nullptr : &*found;
    }
  };

  // An event that neither reads nor writes can race only where that is a violation. So its node is
  // not worth trying every agent at, and stays with both halves of a split.
  [[nodiscard]] EventId first_fork() const {
    const auto is_a_fork = [&](const Node& node) {
      const auto is_an_access = [](const Touch& touch) {
        return touch.traits.conflicts_with(writes);
      };
      const auto has = [&](Plan plan) {
        return std::ranges::count(node.options, plan, &Option::plan) > 0;
      };
      return !node.is_given_away &&
             (node.variant + 1 < node.variants || has(Plan::wanted) ||
              (has(Plan::none) && std::ranges::any_of(node.footprint.touches, is_an_access)));
    };
    return static_cast<EventId>(std::find_if(nodes_.begin(), nodes_.begin() + length_, is_a_fork) -
                                nodes_.begin());
  }

  void try_option(Node& node, Option& option) {
    node.chosen = static_cast<std::size_t>(&option - node.options.data());
    node.variant = 0;
    node.variants = 1;
    option = {option.agent, option.is_owed, Plan::tried,
              static_cast<EventId>(&node - nodes_.data()), node.attempts_made++};
    if (node.attempts.size() < node.attempts_made) node.attempts.emplace_back();
  }

  bool advance(Node& node) {
    if (node.is_given_away) return false;
    if (++node.variant < node.variants) return true;
    Option& next = *std::ranges::min_element(node.options, {}, [](const Option& option) {
      return std::pair{option.plan != Plan::wanted, !option.is_owed};
    });
    if (next.plan != Plan::wanted) return false;
    try_option(node, next);
    return true;
  }

  // Adds a node, unless all that is enabled there sleeps.
  bool extend(std::span<const Agent> enabled) {
    if (nodes_.size() == length_) nodes_.emplace_back();
    Node& node = nodes_[length_];
    node.options.clear();
    node.attempts_made = 0;
    node.is_given_away = false;
    for (const Agent agent : enabled)
      node.options.push_back({agent, std::ranges::count(not_owed_, agent) == 0});
    Agent last{};
    if (length_ > 0) {
      inherit_sleepers(nodes_[length_ - 1], node);
      last = nodes_[length_ - 1].agent();
    }
    Option& first = *std::ranges::min_element(node.options, {}, [&](const Option& option) {
      return std::tuple{option.plan, !option.is_owed, switching_cost(last, option.agent)};
    });
    if (first.plan == Plan::asleep) return false;
    try_option(node, first);
    const auto may_never_move = [](const Option& one) {
      return !one.is_owed && one.plan != Plan::none;
    };
    if (!not_owed_.empty() && std::ranges::any_of(node.options, may_never_move)) node.want_all();
    ++length_;
    return true;
  }

  void inherit_sleepers(const Node& parent, Node& child) const {
    for (const Option& option : parent.options) {
      if (option.plan < Plan::tried || option.agent == parent.agent()) continue;
      if (nodes_[option.tried_at].attempts[option.attempt].conflicts_with(parent.footprint))
        continue;
      if (Option* same = child.find(option.agent)) {
        *same = {option.agent, same->is_owed, Plan::asleep, option.tried_at, option.attempt};
      }
    }
  }

  void record(const Event& event) {
    Node& node = nodes_[depth_];
    node.footprint = event.footprint;
    Footprint& attempt = node.attempts[node.attempts_made - 1];
    if (node.variant == 0) {
      attempt = event.footprint;
    } else {
      attempt.add(event.footprint);
    }

    node.past.reset(depth_);
    for (const EventId cause : event.causes) node.past.add(cause, nodes_[cause].past);
    node.rivals.clear();
    if (event.twin != no_event) {
      node.past.add(event.twin, nodes_[event.twin].past);
      node.rivals.push_back(event.twin);
    }
    for (EventId other = node.past.last_missing_before(depth_);
         other != no_event && other >= event.phase_start;
         other = node.past.last_missing_before(other)) {
      if (!nodes_[other].footprint.conflicts_with(event.footprint)) continue;
      if (!nodes_[other].is_given_away) reverse_race(other);
      node.rivals.push_back(other);
      node.past.add(other, nodes_[other].past);
    }
  }

  // The reversed execution keeps the events since `first` that do not depend on it, and then has
  // the newest. Any of these that nothing among them precedes can begin it. The newest may meet
  // other values there, so it counts only if that could make no difference.
  void reverse_race(EventId first) {
    Node& fork = nodes_[first];
    const Node& newest = nodes_[depth_];
    bool newest_can_begin = !newest.past.has_any_from(first);
    Option* beginner = nullptr;
    const auto is_covered_by = [&](Agent agent) {
      Option* option = fork.find(agent);
      if (option == nullptr) return false;
      if (beginner == nullptr || option->is_owed) beginner = option;
      return option->plan != Plan::none;
    };
    for (EventId later = first + 1; later < depth_; ++later) {
      const Node& kept = nodes_[later];
      if (kept.past.contains(first)) continue;
      newest_can_begin = newest_can_begin && !newest.footprint.may_conflict_with(kept.footprint);
      if (!kept.past.has_any_from(first) && is_covered_by(kept.agent())) return;
    }
    if (newest_can_begin && is_covered_by(newest.agent())) return;
    if (beginner == nullptr) return;
    beginner->plan = Plan::wanted;
    if (!beginner->is_owed) fork.want_all();
  }

  const std::vector<Agent>& not_owed_;  // Of those that are enabled now.
  std::vector<Node> nodes_;
  EventId length_ = 0;      // How many nodes are in use.
  EventId depth_ = 0;       // The node at which the execution is.
  EventId first_new_ = 0;   // Earlier events only repeat the last execution's.
  bool has_begun_ = false;  // It may have taken over from another that had.
  bool has_run_ = false;
  bool was_blocked_ = false;
};

}  // namespace

StrategyKind dpor_strategy() {
  return {.name = "dpor",
          .summary = "Exhausts: one of each set of executions that differ in nothing that matters.",
          .is_systematic = true,
          .make = [](const StrategyContext& context) -> std::unique_ptr<Strategy> {
            if (context.has_graph) return search_graphs(context);
            return std::make_unique<Dpor>(context.execution.not_owed);
          }};
}

StrategyKind states_strategy() {
  StrategyKind kind = dpor_strategy();
  kind.name = "states";
  kind.summary = "Exhausts: each state once, where the machine and the claims allow it.";
  kind.by_states = ByStates::only;
  return kind;
}

StrategyKind auto_strategy() {
  StrategyKind kind = dpor_strategy();
  kind.name = "auto";
  kind.summary = "Exhausts: by dpor, or by states where that is allowed and quicker.";
  kind.by_states = ByStates::if_quicker;
  return kind;
}

}  // namespace heddle::model
