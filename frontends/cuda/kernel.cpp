#include "frontends/cuda/kernel.hpp"

#include <set>

namespace heddle::cuda {

Kernel::Kernel(const ptx::Function& entry)
    : entry{entry}, name{ptx::plain_name(entry.definition.name)} {
  using ptx::Collective;
  std::set<std::uint32_t> shared;
  for (const ptx::Function* function : entry.module.reach_of(entry)) {
    shared.insert(function->shared.begin(), function->shared.end());
    for (const ptx::Instruction& one : function->code) {
      const bool is_narrow =
          one.size != 0 && one.scope == Scope::block && one.space != ptx::Space::shared;
      never_synchronises = never_synchronises && one.order == Order::relaxed && !is_narrow;
      has_fence = has_fence || one.action == Action::fence;
      has_warp_collective = has_warp_collective || one.collective >= Collective::sync_warp;
      has_warp_barrier = has_warp_barrier || one.collective == Collective::sync_warp;
      has_partial_barrier =
          has_partial_barrier || (is_of_a_block(one.collective) && one.asks == ptx::of_lane);
      has_active_mask = has_active_mask || one.collective == Collective::active_mask;
    }
  }
  has_shared_memory = !shared.empty();
  for (const auto number : shared) shared_size += entry.module.shared().at(number)->size;
}

}  // namespace heddle::cuda
