// Machines `gpu`, `gpu-lockstep` and `cpu`: one memory model, on three kinds of hardware.
#include "model/machines/weak/memory.hpp"

namespace heddle::model {
namespace {

template <bool in_lockstep>
std::unique_ptr<Machine> make_gpu(Execution& execution, const Settings& settings) {
  const auto placement = [policy = placement_in(settings)](Actor one) {
    return placement_of(one, policy);
  };
  return std::make_unique<WeakMemory>(execution,
                                      WeakMemory::Hardware{Rules::ptx, in_lockstep, placement});
}

std::unique_ptr<Machine> make_cpu(Execution& execution, const Settings& /*settings*/) {
  const auto together = [](Actor /*actor*/) { return Placement{}; };
  return std::make_unique<WeakMemory>(execution, WeakMemory::Hardware{Rules::cpp, false, together});
}

MachineKind gpu_with(const std::function<Placement(Actor)>& placement) {
  return {.name = "gpu",
          .routes = {Route::direct},
          .parameters = {load_buffering_parameter()},
          .is_weak = true,
          .make = [placement](Execution& execution, const Settings&) {
            return std::make_unique<WeakMemory>(execution,
                                                WeakMemory::Hardware{Rules::ptx, false, placement});
          }};
}

}  // namespace

Parameter load_buffering_parameter() {
  return {"load-buffering",
          "on",
          "Whether a load may read a write that it leads to. Off is RC11.",
          {"on", "off"}};
}

MachineKind placed_gpu_machine(std::vector<Placement> placements) {
  return gpu_with([all = std::move(placements)](Actor one) { return all.at(number(one)); });
}

MachineKind hosted_gpu_machine() {
  return gpu_with([](Actor /*actor*/) { return Placement{.device = 1}; });
}

std::vector<MachineKind> gpu_machines() {
  return {
      {.name = "cpu",
       .summary = "C++ atomics: release and acquire, stale loads, and data races.",
       .routes = {Route::direct},
       .parameters = {load_buffering_parameter()},
       .is_weak = true,
       .make = make_cpu},
      {.name = "gpu",
       .summary = "Volta and later: PTX's scoped atomics, and each lane makes its own progress.",
       .routes = {Route::direct},
       .parameters = {placement_parameter(), load_buffering_parameter()},
       .is_weak = true,
       .make = make_gpu<false>},
      {.name = "gpu-lockstep",
       .summary = "Before Volta: a lane that leaves a spin waits for the rest of its warp in it.",
       .routes = {Route::direct},
       .parameters = {placement_parameter(), load_buffering_parameter()},
       .caveat = "Lanes reconverge only at the end of a spin or a `when` here. A hang where they "
                 "reconverge after a plain `if` or loop is not ruled out.",
       .is_weak = true,
       .make = make_gpu<true>},
  };
}

}  // namespace heddle::model
