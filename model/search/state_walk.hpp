// A path through the states of a scenario, which can be made longer and shorter. Going back undoes
// the engine's last events where it can, and runs the path again where it cannot.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/trace_sink.hpp"
#include "model/search/search.hpp"

namespace heddle::model {

// Its moves name a helper by its rank among those of its actor that can move, so that they mean the
// same in all states that have one key. On a weak machine each access meets the latest write.
class StateWalk final : private Strategy {
 public:
  struct Rules {
    bool is_prompt = false;    // Helpers move as soon as they can, and are no options.
    bool counts_laps = false;  // No state comes round again.
    bool has_claims = true;    // Its states have all that the claims need.
    bool has_footprints = false;
  };

  struct Option {
    Agent name;
    Agent agent;
  };
  // The names of a helper that lasts, and of the oldest that does not.
  static constexpr std::uint32_t lasting_helper = 1;
  static constexpr std::uint32_t oldest_helper = 2;

  // It stands at the first state.
  StateWalk(Search& search, Rules rules);

  // Returns false, and stays, if that agent cannot move.
  bool step(Move move);
  void back() { nodes_.pop_back(); }
  // Returns whether it got there, and can go on.
  bool go_to(std::span<const Move> path);

  // These are about the state in which it stands.
  [[nodiscard]] bool has_ended() const { return nodes_.back().has_ended; }
  [[nodiscard]] Hash key() const { return nodes_.back().key; }
  [[nodiscard]] std::span<const Option> options() const;
  // Of the move that led there.
  [[nodiscard]] std::uint32_t variants() const { return nodes_.back().variants; }
  // Whether that move was a whole failed try, and only put its actor to sleep.
  [[nodiscard]] bool has_only_slept() const { return nodes_.back().has_only_slept; }
  // Whether it had a call, return or mark that a monitor minds.
  [[nodiscard]] bool has_told_monitors() const { return nodes_.back().has_told_monitors; }
  // If it has ended: whether the monitors know that all traces which end there hold if this one
  // does.
  [[nodiscard]] bool speaks_for_all();

  // Has the engine stand there too, whatever else it has run since.
  void settle();

 private:
  struct Node {
    Move arrival{};
    std::uint32_t variants = 1;
    std::size_t events = 0;
    std::size_t moments = 0;
    std::size_t first_option = 0;
    std::size_t end_option = 0;
    Monitors::State monitor = Monitors::initial;
    Hash monitor_hash{};
    Hash key{};
    bool has_ended = false;
    bool has_only_slept = false;
    bool has_told_monitors = false;
  };

  [[nodiscard]] Compared compares() const override;
  [[nodiscard]] bool needs_footprints() const override { return rules_.has_footprints; }
  bool begin_execution() override { return true; }
  Agent choose(std::span<const Agent> enabled) override;
  std::uint32_t pick(std::uint32_t count) override;
  std::uint32_t place(Candidates& candidates) override;

  void run_to(std::size_t events);
  void make(Move move);
  void arrive(Node node);
  void list_options();

  Engine& engine_;
  Guard& guard_;
  Rules rules_;
  Monitors* monitors_;
  std::vector<Node> nodes_;
  std::vector<Option> options_;  // Of each node.
  std::vector<Move> events_;     // By the agents' own numbers.
  std::size_t made_ = 0;         // How many of them the engine has made,
  std::size_t wanted_ = 0;       // and how many it is to.
  std::uint64_t execution_ = 0;  // The engine's that they belong to.
  std::uint64_t undos_ = 0;
  std::uint32_t variants_ = 1;
};

}  // namespace heddle::model
