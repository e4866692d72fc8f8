// What a program asks of a weak machine for the threads of a device. Those wait for one another in
// ways that only the program knows, and most of them never take a step. So one becomes an actor
// only when it needs to, and between two steps the program runs it, within any actor's event.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/placement.hpp"

namespace heddle {

class ActorPort;

// A point in an actor's program order. It lies after `steps` of the whole execution's, by a count
// that only the machine knows.
struct Epoch {
  Actor actor{};
  std::uint32_t steps = 0;
};

// A place in happens-before, by the same count.
enum class Point : std::uint32_t { none = std::numeric_limits<std::uint32_t>::max() };

// How far an execution had come when some actors began a try of a spin together.
struct TryStart {
  std::uint32_t step = 0;
  std::uint32_t effect = 0;
};

class DevicePort {
 public:
  struct Thread {
    Word key;  // It is the same in each execution, and `run_spawned` is given it.
    Placement placement;
    std::uint32_t group;    // What is scheduled as one, in the order of launching.
    std::string_view name;  // See `is_of_a_device`.
    Time since;
    ActorPort* twin;  // One that has just been started, and that nothing can tell from it. Or null.
  };

  // It is parked. Null if there would be too many.
  virtual ActorPort* start_actor(const Thread& thread) = 0;
  // Ends the actor's event, and waits until it has been woken.
  virtual void park() = 0;
  // Its next event cannot come before these.
  virtual void unpark(std::span<const std::uint32_t> events) = 0;
  // Ends one that is parked.
  virtual void dismiss() = 0;
  // The one that is being made.
  [[nodiscard]] virtual std::uint32_t event() const = 0;
  // Whether its last step has broken a promise, so that the execution means nothing.
  [[nodiscard]] virtual bool is_given_up() const = 0;
  // For each event so far, whether these cannot come before it, or are it.
  [[nodiscard]] virtual std::vector<bool> needed_by(
      std::span<const std::uint32_t> events) const = 0;
  // The rest of it runs only heddle's own code, so a long time is no hang of the program's.
  virtual void leave_guard() = 0;

  // Of the actor's last step.
  [[nodiscard]] virtual Point last_point() const = 0;
  // All that the actor does from now on happens after `point`. Gives one after both.
  virtual Point come_after(Point point) = 0;
  virtual Point point_after(std::span<const Point> points) = 0;
  // Whether something that its actor did from `earlier` on is `later`, or happens before it.
  [[nodiscard]] virtual bool precedes(Epoch earlier, Point later) const = 0;
  // The last point of each actor that does.
  virtual void list_before(Point later, std::vector<Epoch>& last) const = 0;
  // Whether an atomic has read that write, before `later`.
  [[nodiscard]] virtual bool is_observed(Point write, Point later) const = 0;
  // A value that a step has read passes from one thread to another, which orders no memory.
  virtual void note_vote() = 0;

  virtual TryStart begin_try() = 0;
  // Whether their steps since then have changed nothing.
  [[nodiscard]] virtual bool is_quiet(TryStart start, std::span<const Actor> actors) const = 0;
  // The actor sleeps until something changes that any of those steps has touched.
  virtual void sleep(TryStart start, std::span<const Actor> actors) = 0;

 protected:
  ~DevicePort() = default;
};

}  // namespace heddle
