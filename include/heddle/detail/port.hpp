// The seam between a protocol and whatever runs it. In a kernel, the port is inline.
#pragma once

#include "heddle/detail/access.hpp"
#include "heddle/grid.hpp"

#ifdef HEDDLE_DEVICE
#include "heddle/detail/gpu.hpp"
#else

namespace heddle::detail {

// One actor's view of its runner.
class Port {
 public:
  // Takes a step that is over when this returns: a direct access, fence, flush, barrier or choice.
  virtual Bits perform(const Access& access) = 0;
  // Starts a remote access. `source` is what a put writes.
  virtual Ticket start(const Access& access, const void* source) = 0;
  virtual void wait(Ticket ticket, Site site) = 0;
  virtual const void* result(Ticket ticket, Site site) = 0;
  virtual void spin(SpinEvent event, Site site) = 0;
  virtual void mark(const char* name, std::int64_t value) = 0;
  virtual void append(std::uint32_t index, std::int64_t item) = 0;
  // It returns only on a machine, while an early read waits for its write.
  virtual void fail(const char* claim, Site site) = 0;

  template <Action action, class T>
  Bits touch(const Access& access, Known<action, T> /*known*/) {
    return perform(access);
  }

  Actor actor{};
  std::uint32_t actors = 0;
  Grid grid{};
  bool works_in_a_group = false;       // Its warp makes each operation together.
  bool has_failed_spuriously = false;  // In this operation.

  Epochs epochs{};

  // For a machine, which swaps only actors that have not.
  bool has_asked_who = false;
  // For a machine, before each try of a spin.
  struct Spinning {
    const void* callers;  // Where their frames begin.
    const void* body;
    const void* state;  // What it declares that it carries, if anything.
    std::size_t size;
  } spinning{};

 protected:
  ~Port() = default;
};

}  // namespace heddle::detail

#endif
