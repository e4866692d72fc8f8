// The seam between a protocol and whatever runs it. In a kernel, the port is inline.
#pragma once

#include "heddle/detail/access.hpp"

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
  // What the next try of the innermost spin starts from. Only a machine needs it.
  virtual void carry(const void* /*state*/, std::size_t /*size*/) {}
  virtual void mark(const char* name, std::int64_t value) = 0;
  virtual void append(std::uint32_t index, std::int64_t item) = 0;
  // Does not return.
  virtual void fail(const char* claim, Site site) = 0;

  template <Action action, class T>
  Bits touch(const Access& access, Known<action, T> /*known*/) {
    return perform(access);
  }
  // Whether a spin's try was its last. A kernel hides that from the optimiser.
  static bool ends_spin(bool done) { return done; }

  Actor actor{};
  std::uint32_t actors = 0;

 protected:
  ~Port() = default;
};

}  // namespace heddle::detail

#endif
