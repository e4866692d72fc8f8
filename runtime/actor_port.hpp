// All that an actor of a `Program` can ask of the model, beyond the steps of a protocol.
#pragma once

#include <cstdint>

#include "runtime/checked_port.hpp"

namespace heddle {

class ActorPort : public CheckedPort {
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

 protected:
  ~ActorPort() = default;
};

}  // namespace heddle
