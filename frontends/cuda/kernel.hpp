// A kernel, and what all the code that it may run is able to do.
#pragma once

#include <string>

#include "frontends/cuda/ptx/module.hpp"

namespace heddle::cuda {

struct Kernel {
  explicit Kernel(const ptx::Function& entry);

  const ptx::Function& entry;
  std::string name;
  Word shared_size = 0;  // Without what a launch adds.
  bool has_shared_memory = false;
  bool has_fence = false;
  // It has no fence, and only relaxed atomics that all its threads are in scope of.
  bool never_synchronises = true;
  bool has_warp_collective = false;
  bool has_warp_barrier = false;
  bool has_partial_barrier = false;
  bool has_active_mask = false;
};

}  // namespace heddle::cuda
