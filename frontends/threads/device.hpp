// Something beside a program's threads that shares memory with them and has actors of its own, as a
// GPU does.
#pragma once

#include <set>
#include <string>

#include "frontends/threads/thread.hpp"

namespace heddle::threads {

// In the key of each of a device's actors. No thread's argument has it, as far as the machine
// knows.
constexpr Word device_key = Word{1} << 63U;

class Device {
 public:
  virtual ~Device() = default;

  // Whether it must hear of the accesses of this address.
  [[nodiscard]] virtual bool reaches(Word address) const = 0;
  // Of a thread's, at `epoch`. If that `changes` nothing, it is taken for a read.
  virtual void check(Thread& self, Word address, Word size, Action action, bool changes,
                     Epoch epoch) = 0;
  // The whole life of one of its actors.
  virtual void run(ActorPort& port, Word key) = 0;

  // These are as for `NativeCode`.
  virtual void begin_execution() = 0;
  virtual void leave(Trace& trace) = 0;
  virtual bool learn() = 0;
  // Whether it has learned something in this execution, which then means nothing.
  [[nodiscard]] virtual bool has_a_lesson() const = 0;
  virtual void add_learned_to(Facts& facts) const = 0;
};

}  // namespace heddle::threads
