// Lays a launch out in its block of memory.
#pragma once

#include <chrono>
#include <cstdint>

#include "runtime/subject.hpp"
#include "stress/backends/cuda/grid_placement.hpp"

namespace heddle::cuda {

struct Request {
  const Scenario& scenario;
  const Instance& instance;
  Grid placement = in_one_warp;
  bool in_lockstep = false;
  bool delays = true;        // And background traffic.
  std::uint64_t rounds = 1;  // At most.
  std::uint64_t seed = 0;
  std::chrono::nanoseconds patience{};
  std::uint32_t notes = 0;  // Marks and items of sequences, for each operation.
};

class Plan {
 public:
  Plan(const Request& request, Capacity capacity);

  [[nodiscard]] std::uint64_t size() const { return launch_.size; }
  // Fills in `size()` bytes, whatever they held.
  detail::Launch write(std::byte* block) const;

 private:
  Request request_;
  std::vector<detail::KernelCall> calls_;
  std::vector<detail::Slice> scripts_;
  std::vector<detail::Slice> log_parts_;
  GridPlacement grid_;
  detail::Launch launch_;
};

}  // namespace heddle::cuda
