// A subject that brings its own semantics, as an MPI library does. It says which moves are enabled
// and what each has touched, and a strategy of the model chooses among them.
#pragma once

#include <cstdint>
#include <span>

namespace heddle {

// An actor, or one of the helpers that work for it. A helper's number depends only on what its
// actor has done.
struct Mover {
  std::uint32_t actor = 0;
  std::uint32_t helper = 0;
  bool is_owed = true;  // Otherwise it need never move.
};

// One move while it is being made. Moves are numbered from 0 in each execution.
class Turn {
 public:
  [[nodiscard]] virtual std::uint32_t number() const = 0;
  // Each number below `count` is tried. At most once in a move.
  virtual std::uint32_t pick(std::uint32_t count) = 0;
  // Two moves commute unless one writes a resource that the other touches.
  virtual void touch(std::uint32_t first_resource, std::uint32_t count, bool writes) = 0;
  // It could not have come before that move.
  virtual void follow(std::uint32_t move) = 0;

 protected:
  ~Turn() = default;
};

// No move may disable another mover's.
class TransitionSystem {
 public:
  virtual void begin_execution() = 0;
  // Empty once the execution has ended. It may be only one that commutes with all others.
  virtual std::span<const Mover> enabled() = 0;
  virtual void move(Mover mover, Turn& turn) = 0;

 protected:
  ~TransitionSystem() = default;
};

}  // namespace heddle
