// What runs a launch inside the worker: a GPU, or the host's threads in its place.
#pragma once

#include <memory>
#include <stdexcept>

#include "core/trace.hpp"
#include "heddle/protocol.hpp"
#include "stress/backends/cuda/grid_placement.hpp"

namespace heddle::cuda {

// The kernel broke the device's rules. The process cannot use the device again.
class KernelCrash : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual Capacity capacity() const = 0;
  [[nodiscard]] virtual Facts facts() const = 0;
  // The launch's block is in the host's memory, and has the results afterwards.
  virtual void run(detail::Launch launch, std::span<const detail::Stage> stages) = 0;
};

// Unavailable without a driver, that GPU or the kernel.
std::unique_ptr<Device> open_gpu(int index, const detail::Definition& protocol, bool in_lockstep);

// Runs the kernel's own code with a thread for each lane, so it has no warps and only one scope.
std::unique_ptr<Device> open_host(const detail::Definition& protocol);

}  // namespace heddle::cuda
