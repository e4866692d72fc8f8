// Weak memory as a machine. Each step adds a label to an execution graph, and the strategy says
// which of the writes that keep the graph consistent an access meets. The execution's memory holds
// the last write of each location.
#pragma once

#include <functional>
#include <vector>

#include "model/machines/machine.hpp"
#include "model/machines/weak/happens_before.hpp"

namespace heddle::model {

class WeakMemory final : public Machine {
 public:
  struct Hardware {
    Rules rules{};
    bool in_lockstep = false;
    std::function<Placement(Actor)> placement_of;
  };

  WeakMemory(Execution& execution, Hardware hardware)
      : execution_{execution}, hardware_{std::move(hardware)}, consistency_{hardware_.rules} {}

  [[nodiscard]] Consistency* consistency() override { return &consistency_; }

  [[nodiscard]] bool awaits_a_write() const override { return consistency_.awaits_a_write(); }

  void begin_execution() override;
  void begin_phase() override;
  bool end_execution() override;

  [[nodiscard]] Pace pace(Actor actor, const detail::Access& access) const override;
  detail::Bits perform(Actor actor, const detail::Access& access, StepId step) override;
  void start(Actor /*actor*/, Transfer& /*transfer*/) override {}

  void begin_actor(Actor actor, std::optional<Actor> parent) override;
  void place_actor(Actor actor, Placement placement) override;
  void end_actor(Actor actor) override;
  void join(Actor actor, Actor ended) override;
  void free(Actor actor, Span block, StepId step) override;
  void arrive_at_barrier(Actor actor) override;
  void leave_barrier(Actor actor) override;
  void arrive_in_group(Actor actor, std::uint64_t meeting) override;
  void leave_group(Actor actor, std::uint64_t meeting) override;
  void note_vote() override { consistency_.note_vote(); }

  [[nodiscard]] std::uint32_t group_of(Actor actor) const override {
    return is_ptx() ? hardware_.placement_of(actor).block : number(actor);
  }
  [[nodiscard]] bool has_lanes_in_lockstep(std::size_t actors) const override;
  [[nodiscard]] bool are_alike(Actor a, Actor b, std::uint32_t count) const override;

 private:
  // A promise whose read has been made, and whose write has not.
  struct OpenPromise {
    const Promise* promise;
    LabelId read;
    std::size_t reordering;  // In the trace.
  };

  struct Free {
    Span bytes;
    LabelId point;
    StepId step;
  };
  // One meeting at the barrier.
  struct Meeting {
    LabelId gathered = no_label;  // It comes after all who have arrived.
    bool is_complete = false;
  };

  [[nodiscard]] bool is_ptx() const { return hardware_.rules == Rules::ptx; }
  [[nodiscard]] const Graph& graph() const { return consistency_.graph; }

  void place_actors(std::size_t count);
  LabelId add_label(Actor actor, const detail::Access& access, StepId step, LocationId location);
  detail::Bits place(LabelId id, const detail::Access& access);
  detail::Bits take_effect(LabelId id, const detail::Access& access, detail::Bits found,
                           LabelId missed);
  [[nodiscard]] bool is_meant_by(const AccessKey& key, LabelId id) const;
  [[nodiscard]] const Promise* promise_to(LabelId read) const;
  void keep_promises(LabelId write);
  void check_for_race(LabelId id);
  void report_race(Actor one, StepId later, Actor other, StepId earlier);
  [[nodiscard]] Word rival_of_speculation(LabelId read) const;
  LabelId add_point(Actor actor, LabelId after);
  LabelId gather(LabelId so_far, LabelId other);

  Execution& execution_;
  Hardware hardware_;
  Consistency consistency_;
  std::span<const Promise> promises_;
  std::vector<OpenPromise> open_;
  std::uint32_t placed_actors_ = 0;
  LabelId phase_start_ = no_label;       // It comes after all of the phases before.
  std::vector<LabelId> ended_;           // The last label of each actor that ended in this one.
  std::vector<Meeting> meetings_;        // Of this phase.
  std::vector<std::uint32_t> arrivals_;  // How often each actor has arrived in it.
  std::map<std::uint64_t, LabelId> group_meetings_;  // Each comes after all who have arrived.
  std::vector<Free> frees_;
  std::vector<std::uint32_t> positions_;  // Scratch space.
  HappensBeforeRecorder happens_before_{consistency_};
};

}  // namespace heddle::model
