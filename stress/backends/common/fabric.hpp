// What joins the workers of one launch: the only part that differs between host backends. Worker n
// runs actor n, and holds the memory of every rank that is n modulo the number of workers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/trace.hpp"
#include "heddle/detail/group.hpp"
#include "runtime/transfers.hpp"
#include "stress/backends/common/clock.hpp"
#include "stress/backends/common/processor.hpp"

namespace heddle::common {

// One worker's end of it.
class Fabric {
 public:
  virtual ~Fabric() = default;

  [[nodiscard]] virtual std::uint32_t self() const = 0;
  [[nodiscard]] virtual std::uint32_t workers() const = 0;
  [[nodiscard]] virtual Facts facts() const { return {}; }

  // All workers call each of these together.

  // Gives the first worker's bytes. The others may wait long, and do so without using a core.
  virtual std::string broadcast(std::string bytes) = 0;
  // A barrier that gives the bitwise or of everyone's flags.
  virtual std::uint32_t meet(std::uint32_t flags) = 0;
  // Gives this worker's view of a protocol's memory of `size` bytes, aligned to a line.
  virtual std::byte* attach(std::uint32_t size, const Origin& origin) = 0;
  // Before a round of a native protocol.
  virtual void convene(std::uint32_t /*actors*/) {}
  // One for each worker, if they share memory.
  virtual detail::Attendance* attendance() { return nullptr; }
  virtual ClockReading read_clock() { return {now()}; }

  // Each worker calls these on its own.

  // An access by this processor itself.
  virtual detail::Bits touch(const detail::Access& access, std::byte* location) {
    return access_directly(access, location);
  }
  virtual void start(Transfer& transfer) = 0;
  // `wait` is any wait or flush.
  virtual void complete(const detail::Access& wait) = 0;
  // Makes this processor's view of its own memory and the network's agree.
  virtual void synchronize() = 0;
  // Lets others run, and be served, while this worker spins.
  virtual void relax() = 0;
};

}  // namespace heddle::common
