// How the program's calls of CUDA reach the stand-in.
#pragma once

#include "frontends/cuda/device.hpp"

namespace heddle::cuda {

// Redirects each call that the program makes of NVIDIA's libraries. It is an Error if it makes none
// of the runtime's.
void take_over_calls(Device& device);

}  // namespace heddle::cuda
