// What the judges of both memories share: where each step stands in happens-before, barriers, and
// the search for two accesses that nothing orders.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "checker/races/order_graph.hpp"
#include "checker/races/sources.hpp"
#include "core/trace.hpp"

namespace heddle::races {

struct Race {
  const Step* earlier;
  const Step* later;
};

// It is used for one trace after another, so that its vectors are allocated once.
class RecordedRun {
 public:
  struct Position {
    Actor actor{};
    Phase phase{};
    Epoch epoch = 0;
    Node after = no_node;  // The last point of its actor that it comes after.
    Epoch complete = 0;    // The step of its actor with which it is over.
  };

  OrderGraph graph;
  Sources sources;
  std::vector<const Step*> reads;  // For `sources`.
  std::vector<const Step*> writes;

  void load(const Trace& trace);
  [[nodiscard]] const Trace& trace() const { return *trace_; }
  [[nodiscard]] std::uint32_t actors() const { return static_cast<std::uint32_t>(members_.size()); }
  [[nodiscard]] Position& at(const Step& step) { return positions_[index_of(step)]; }
  [[nodiscard]] const Position& at(const Step& step) const { return positions_[index_of(step)]; }
  [[nodiscard]] std::uint32_t index_of(const Step& step) const {
    return static_cast<std::uint32_t>(&step - trace_->steps.data());
  }

  // These add to the graph, and are called for the steps in the trace's order.
  Node release(const Step& step) { return graph.add_point(at(step).actor, at(step).epoch); }
  void acquire(const Step& step, Node from);
  void pass_barrier(const Step& step);
  // A node that comes after all of the actor's steps, once `finish` has been called.
  [[nodiscard]] Node end_of(Actor actor) const { return ends_ + number(actor); }
  void finish();

  // The rest need a graph that is solved. `epoch` is a step of the first one's actor.
  [[nodiscard]] bool precedes(const Step& first, Epoch epoch, const Step& second) const;
  // `races` is asked of two accesses of one phase and of some of the same bytes, of which one may
  // write. It also gets all accesses to that word up to the later, in order of time.
  using Races = std::function<bool(Race, std::span<const Step* const>)>;
  std::optional<Race> first_race(const Races& races);

 private:
  struct Member {
    Epoch steps = 0;
    std::uint32_t barriers = 0;  // That it has passed so far.
    Node acquired = no_node;     // Last. The tries of a spin acquire the same again and again.
  };

  std::optional<Race> first_race_among(std::span<const Step* const> accesses, const Races& races);

  const Trace* trace_ = nullptr;
  std::vector<Position> positions_;
  std::vector<Member> members_;
  Node ends_ = 0;
  std::vector<Node> barriers_;
  std::vector<std::pair<std::uint32_t, const Step*>> by_word_;
  std::vector<const Step*> accesses_;
  std::vector<const Step*> latest_;
};

}  // namespace heddle::races
