// A machine says what steps do on some hardware. Each is one file in machines/ and one line in
// `machines()`. A NIC or a store buffer is one more agent, whose moves the strategy schedules.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/engine/execution.hpp"
#include "runtime/placement.hpp"
#include "runtime/transfers.hpp"

namespace heddle::model {

class Consistency;

// How a step is scheduled. It may depend only on what its actor has done.
enum class Pace : std::uint8_t {
  instant,  // It affects no one, so it is part of the transition before.
  step,     // A transition that is always enabled.
  wait,     // A transition that is enabled once the machine `allows` it.
};

// A machine works on its execution, and reports there what each transition touches and waited for.
// What a speculative read that was in a race gives above its value.
constexpr Word name_of_rival(std::uint32_t offset, Actor writer) {
  return Word{offset} << 32U | (number(writer) + 1);
}

class Machine {
 public:
  virtual ~Machine() = default;

  // Only a weak machine has one.
  [[nodiscard]] virtual Consistency* consistency() { return nullptr; }

  // Whether an early read has been given a value that is yet to be written.
  [[nodiscard]] virtual bool awaits_a_write() const { return false; }

  virtual void begin_execution() {}
  // Returns false if the execution broke a promise, so that it means nothing.
  virtual bool end_execution() { return true; }
  // No agent is enabled, and all that was done so far is complete and visible to all.
  virtual void begin_phase() {}

  [[nodiscard]] virtual Pace pace(Actor actor, const detail::Access& access) const = 0;
  [[nodiscard]] virtual bool allows(Actor /*actor*/, const detail::Access& /*wait*/) const {
    return true;
  }
  // Takes and ends a step of the actor's own: a direct access, fence, wait or flush.
  virtual detail::Bits perform(Actor actor, const detail::Access& access, StepId step) = 0;
  // Starts a remote access, whose `tag` is its step.
  virtual void start(Actor actor, Transfer& transfer) = 0;

  // Each actor that has something to do in a phase, and each that a `parent` spawns.
  virtual void begin_actor(Actor /*actor*/, std::optional<Actor> /*parent*/) {}
  // Before that, if its program says where it is.
  virtual void place_actor(Actor /*actor*/, Placement /*placement*/) {}
  virtual void end_actor(Actor /*actor*/) {}
  virtual void join(Actor /*actor*/, Actor /*ended*/) {}
  virtual void free(Actor /*actor*/, Span /*block*/, StepId /*step*/) {}

  virtual void arrive_at_barrier(Actor /*actor*/) {}
  // All others have arrived, or have no operations left.
  virtual void leave_barrier(Actor /*actor*/) {}

  // The same for the barrier of a warp or block. All who take part name one `meeting`.
  virtual void arrive_in_group(Actor /*actor*/, std::uint64_t /*meeting*/) {}
  virtual void leave_group(Actor /*actor*/, std::uint64_t /*meeting*/) {}
  // Some lanes have met in a way that orders no memory.
  virtual void note_vote() {}
  // From now on, what its helpers do is lost.
  virtual void crash(Actor /*actor*/) {}

  // Actors with one number are scheduled as one.
  [[nodiscard]] virtual std::uint32_t group_of(Actor actor) const { return number(actor); }

  [[nodiscard]] virtual bool has_lanes_in_lockstep(std::size_t /*actors*/) const { return false; }

  // Whether it makes no difference which of two among `count` actors has which place.
  [[nodiscard]] virtual bool are_alike(Actor /*a*/, Actor /*b*/, std::uint32_t /*count*/) const {
    return true;
  }

  // All that its next steps depend on, beyond the memory and each actor's accesses in flight. It
  // must not depend on how the execution came there.
  virtual void add_state_to(Hash& /*key*/) const {}
  // Unless it is weak, it can go back within a phase to a state that it has saved in a slot.
  virtual void save(std::size_t /*slot*/) {}
  virtual void restore(std::size_t /*slot*/) {}

  [[nodiscard]] virtual bool has_helpers() const { return false; }
  // Whether it stays for more work, as a store buffer does. The others serve one access each, and
  // have rising numbers.
  [[nodiscard]] virtual bool is_lasting(Agent /*helper*/) const { return false; }
  // Whether an access need never take effect unless its actor waits for it.
  [[nodiscard]] virtual bool may_withhold() const { return false; }
  // Whether a helper that can move must do so in the end. `wait` is what its actor is in, or null.
  [[nodiscard]] virtual bool must_move(Agent /*helper*/, const detail::Access* /*wait*/) const {
    return true;
  }
  // Appends the helpers that can move.
  virtual void list_helpers(std::vector<Agent>& /*enabled*/) const {}
  virtual void move(Agent /*helper*/) {}
};

// For a machine whose state is one value.
template <class State>
class SavedStates {
 public:
  void save(std::size_t slot, const State& state) {
    if (slots_.size() <= slot) slots_.resize(slot + 1, state);
    slots_[slot] = state;
  }
  [[nodiscard]] const State& operator[](std::size_t slot) const { return slots_[slot]; }

 private:
  std::vector<State> slots_;
};

struct MachineKind {
  std::string name;
  std::string summary;
  std::vector<Route> routes;
  std::vector<Parameter> parameters{};
  std::string caveat{};  // What a `holds` on it does not rule out, against expectation.
  bool is_weak = false;  // Its executions are graphs.
  std::function<std::unique_ptr<Machine>(Execution& execution, const Settings& settings)> make{};
};

Parameter load_buffering_parameter();

MachineKind sc_machine();
MachineKind rma_machine();
std::vector<MachineKind> gpu_machines();
// `gpu`, with each actor where `placements` says and no `placement`.
MachineKind placed_gpu_machine(std::vector<Placement> placements);
// `gpu`, for a program that places the threads of its device. All its other actors are the host's.
MachineKind hosted_gpu_machine();
std::vector<MachineKind> rdma_machines();

}  // namespace heddle::model
