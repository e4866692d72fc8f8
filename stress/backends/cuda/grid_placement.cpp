#include "stress/backends/cuda/grid_placement.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"

namespace heddle::cuda {
namespace {

using detail::ThreadRole;

constexpr std::uint32_t usual_warps = 8;
constexpr std::uint32_t traffic_warps = 2;

std::vector<std::uint32_t> shuffled(std::uint32_t count, std::uint64_t seed) {
  std::vector<std::uint32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  Random random{seed};
  for (auto left = count; left > 1; --left) std::swap(order[left - 1], order[random.below(left)]);
  return order;
}

}  // namespace

GridPlacement place_rounds(RoundShape round_shape, std::uint64_t rounds, Capacity capacity,
                           std::uint64_t seed) {
  const Grid shape = grid_for(round_shape.placement, round_shape.actors);
  auto warps = std::clamp(shape.warps + traffic_warps, usual_warps, warps_of_a_block);
  auto blocks = capacity.blocks(warps);
  if (blocks < shape.blocks) {
    // One round is too much already, so its blocks are as small as can be.
    warps = shape.warps;
    blocks = shape.blocks;
  }
  const auto acting_warps = std::max(shape.warps, warps - std::min(warps, traffic_warps));
  const auto block_groups = blocks / shape.blocks;
  const auto warp_groups = acting_warps / shape.warps;
  const auto lane_groups = round_shape.in_lockstep ? 1 : lanes_of_a_warp / shape.lanes;
  const auto room = std::min(block_groups * warp_groups * lane_groups, capacity.most_rounds);

  GridPlacement grid{blocks, warps * lanes_of_a_warp,
                     static_cast<std::uint32_t>(std::clamp<std::uint64_t>(rounds, 1, room))};
  grid.roles.resize(std::size_t{blocks} * grid.block_threads);
  // Blocks are shuffled, and each block's warps and each warp's lanes are rotated.
  const auto block_order = shuffled(blocks, seed);
  const auto role_at = [&](std::uint32_t block, std::uint32_t warp,
                           std::uint32_t lane) -> ThreadRole& {
    const auto turn = derive(seed, block);
    return grid
        .roles[(block_order[block] * warps + (warp + turn % warps) % warps) * lanes_of_a_warp +
               (lane + derive(turn, warp)) % lanes_of_a_warp];
  };

  for (std::uint32_t round = 0; round < grid.rounds; ++round) {
    const auto first_block = round % block_groups * shape.blocks;
    const auto first_warp = round / block_groups % warp_groups * shape.warps;
    const auto first_lane = round / block_groups / warp_groups * shape.lanes;
    for (std::uint32_t actor = 0; actor < round_shape.actors; ++actor) {
      const Placement at = placement_of(Actor{actor}, round_shape.placement);
      role_at(first_block + at.block, first_warp + at.warp % shape.warps,
              first_lane + actor % shape.lanes) = {round, actor};
    }
  }
  // From none of the blocks to all of them.
  const auto busy_blocks = blocks * (derive(~seed, 0) % 5) / 4;
  for (std::uint32_t block = 0; block < busy_blocks; ++block) {
    for (auto warp = acting_warps; warp < warps; ++warp) {
      for (std::uint32_t lane = 0; lane < lanes_of_a_warp; ++lane) {
        role_at(block, warp, lane).round = ThreadRole::traffic;
      }
    }
  }
  return grid;
}

}  // namespace heddle::cuda
