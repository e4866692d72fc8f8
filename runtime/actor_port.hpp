// All that an actor of a `Program` can ask of the model, beyond the steps of a protocol.
#pragma once

#include <cstdint>

#include "runtime/checked_port.hpp"
#include "runtime/device_port.hpp"

namespace heddle {

// The state of an actor that runs on a stack of its own.
class OwnState {
 public:
  [[nodiscard]] virtual std::size_t depth() const = 0;  // In bytes.
  [[nodiscard]] virtual std::uint64_t hash() const = 0;

 protected:
  ~OwnState() = default;
};

enum class Departure : std::uint8_t {
  finished,
  exited,      // It has ended the program, so no other actor is waited for.
  unexplored,  // What it would do next is left out, and nobody who waits for it is to blame.
  impossible,  // The execution means nothing.
};

constexpr const char* still_running_note =
    "A thread was still running when the program exited. It was followed only as far as --set "
    "max-steps.";

class ActorPort : public CheckedPort, public DevicePort {
 public:
  using CheckedPort::invoke;

  // Every step lies between these two.
  virtual void begin_operation(const detail::Method& method, const Invocation& call) = 0;
  virtual void end_operation(Reply reply) = 0;

  // Starts an actor on the same rank, after all that this one has done. It takes no part in
  // barriers. Its number depends only on who started it, and on how many that actor had started.
  virtual Actor spawn(Word argument, Site site) = 0;
  // Waits for an actor that was spawned to end, and comes after all that it did.
  virtual void join(Actor spawned, Site site) = 0;

  // A block of zeros on the actor's rank.
  virtual Address allocate(std::uint32_t size, Site site) = 0;
  virtual void free(Address block, Site site) = 0;

  // The rest is for `NativeCode`, on a weak machine.

  const OwnState* own_state = nullptr;

  virtual Trace& trace() = 0;
  virtual Time tick() = 0;
  [[nodiscard]] virtual std::uint32_t operation() const = 0;

  // Now, which is after its last step.
  [[nodiscard]] virtual Epoch epoch() const = 0;
  [[nodiscard]] virtual bool happens_before(Epoch earlier, Epoch later) const = 0;
  // While an early read waits for its write, happens-before is not known in full.
  [[nodiscard]] virtual bool awaits_a_write() const = 0;

  // Tells the machine what a plain write has left in a location, which may be new to the layout.
  virtual void overwrite(Address address, std::uint32_t size, detail::Bits value) = 0;
  // If the search compares states, it must be told each value that a plain read meets.
  [[nodiscard]] virtual bool compares_states() const = 0;
  virtual void see_plain(Word value) = 0;

  [[noreturn]] virtual void depart(Departure how) = 0;
  // Ends the execution with the trace's last fault.
  [[noreturn]] virtual void halt() = 0;

 protected:
  ~ActorPort() = default;
};

}  // namespace heddle
