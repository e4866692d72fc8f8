// One entry of a stream: a launch, a copy or a mere mark.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "frontends/cuda/kernel.hpp"
#include "frontends/cuda/past.hpp"
#include "frontends/native/heap.hpp"
#include "runtime/actor_port.hpp"

namespace heddle::cuda {

struct Extent {
  std::array<std::uint32_t, 3> sides{1, 1, 1};

  [[nodiscard]] Word size() const { return Word{sides[0]} * sides[1] * sides[2]; }
  // Of the nth.
  [[nodiscard]] std::uint32_t coordinate(std::uint32_t n, unsigned axis) const {
    if (axis == 0) return n < sides[0] ? n : n % sides[0];
    return axis == 1 ? n / sides[0] % sides[1] : n / sides[0] / sides[1];
  }
};

struct Launch {
  const Kernel* kernel = nullptr;
  Extent grid{};
  Extent block{};
  Word shared_size = 0;
  std::vector<std::byte> arguments{};
  Word workspace = 0;  // Only a cooperative one has it.
};

struct Task {
  std::string_view call;  // The function that made it, or its kernel.
  std::uint32_t stream = 0;
  native::StackId stack = 0;
  std::vector<Task*> awaited{};
  std::function<void(Task& self)> transfer{};
  Launch launch{};

  std::uint32_t number = 0;
  std::uint32_t sequence = 0;  // In its stream.
  StreamClock after{};
  Past start{};
  Gathering ends{};
  Past end{};
  bool is_done = false;
  bool was_asked_about = false;
  std::vector<ActorPort*> waiters{};
  std::uint32_t period = 0;  // The first.

  bool may_take_steps = false;
  bool is_crowded = false;
  std::uint32_t order = 0;  // Of its threads, if it is crowded.
  std::uint32_t first_group = 0;
  std::uint32_t started_blocks = 0;
  std::uint32_t finished_blocks = 0;
  std::uint32_t actors = 0;
  std::uint32_t steps = 0;
};

}  // namespace heddle::cuda
