// What a machine explores. To the model, an actor is only a function from what it has read so far
// to its next access, so it does not know whether a protocol or something else is behind it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "core/trace.hpp"
#include "heddle/grid.hpp"
#include "heddle/property.hpp"

namespace heddle {

class ActorPort;

// A program as constructed for one size of scenario.
struct Instance {
  std::shared_ptr<const Layout> layout;
  std::vector<std::byte> state;  // Each actor starts with a copy.
  std::uint32_t ranks = 0;       // Those that act, and those that only hold memory.
  Grid grid{};
  bool works_in_groups = false;
  std::uint32_t crashes = 0;  // At most.
};

// A program whose code works on real memory and stacks of its own. Only its atomics are steps.
class NativeCode {
 public:
  virtual void begin_execution() = 0;
  // Each time that an execution ends or is paused, and the code is left.
  virtual void leave(Trace& trace) = 0;
  // Takes in what the last execution has shown. Returns whether that changes any actor's steps.
  virtual bool learn() = 0;
  // Of what its plain writes have changed.
  [[nodiscard]] virtual std::uint64_t memory_hash() const = 0;

  // A signal has stopped it. This is the first that the handler does,
  virtual void interrupt() = 0;
  // and this completes the fault. `instruction` may be null.
  virtual void explain(Actor actor, const void* instruction, Fault& fault) = 0;

 protected:
  ~NativeCode() = default;
};

// Each thread needs a copy of its own.
class Program {
 public:
  virtual ~Program() = default;

  [[nodiscard]] virtual const std::shared_ptr<const Origin>& origin() const = 0;
  [[nodiscard]] const Settings& settings() const { return origin()->settings; }
  // A copy, whose traces name this origin.
  [[nodiscard]] virtual std::unique_ptr<Program> with_origin(Origin origin) const = 0;
  // Whether an actor's state is its stack and the instance's bytes, and between two operations only
  // those. Such a program neither spawns nor allocates, and a machine can undo its steps.
  [[nodiscard]] virtual bool is_self_contained() const { return false; }

  [[nodiscard]] virtual NativeCode* native_code() const { return nullptr; }

  // Those that are invariants.
  [[nodiscard]] virtual std::vector<Property> invariants() const { return {}; }

  // Makes `trace` an empty trace of `scenario`. What it gives lasts as long as the program.
  virtual const Instance& prepare(Trace& trace, const Scenario& scenario) = 0;

  // These are an actor's whole life: in one phase of a scenario, or from the `spawn` that was given
  // this argument. They may be abandoned at any step, without unwinding.
  virtual void run(ActorPort& port, std::span<const Invocation> script) const = 0;
  virtual void run_spawned(ActorPort& /*port*/, Word /*argument*/) const {}
};

}  // namespace heddle
