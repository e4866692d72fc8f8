// The part of the device that runs a warp as GPUs did before Volta. Its lanes take each branch
// together. If they diverge, one side runs after the other, and they meet again at the branch's
// immediate post-dominator. That restricts progress, and orders no memory.
#include <fmt/format.h>

#include <bit>

#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

using ptx::Control;

bool may_diverge_at(const ptx::Instruction& one) {
  return one.control != Control::next && (one.guard != ptx::sink || one.in[0] < ptx::constant_bit);
}

// Lanes that are about to finish wait for nobody.
ptx::Position meeting_point_after(const Path& path) {
  const auto at = path.function->flow->post_dominator_of(path.function->index_of(path.branch));
  if (!at) return path.return_to.depth == 0 ? path.end : path.return_to;
  const ptx::Instruction& there = path.function->code[*at];
  const bool is_the_end =
      path.return_to.depth == 0 && there.control == Control::leave && there.guard == ptx::sink;
  return is_the_end ? path.end : ptx::Position{&there, path.return_to.depth + 1};
}

Lane& first_of(const Warp& warp, Lanes lanes) {
  return *warp.lanes[static_cast<std::size_t>(std::countr_zero(lanes))];
}

}  // namespace

void Device::run_on_path(Lane& lane) {
  Path& path = *lane.path;
  for (bool has_branched = false; !has_branched && lane.position() != path.end;) {
    has_branched = may_diverge_at(*lane.next);
    if (has_branched) {
      const auto& frame = lane.frames().back();
      path.branch = lane.next;
      path.function = frame.function;
      path.return_to = {frame.call == nullptr ? nullptr : frame.call + 1, lane.frames().size() - 1};
    }
    if (!lane.step()) return;
  }
  path.stopped |= lane.bit();
  wait(lane, State::on_path);
}

// One of its lanes has stopped. Lanes that wait at a barrier let the next side run.
void Device::follow(Block& block, Warp& warp, Path& path) {
  const Lanes live = path.lanes & warp.live;
  if ((live & ~path.stopped) != 0) {
    const auto waits = [&](const Lane* lane) {
      return (live & lane->bit()) == 0 || lane->state == State::at_barrier ||
             lane->state == State::in_warp;
    };
    if (!waits(&first_of(warp, live)) || !std::ranges::all_of(warp.lanes, waits)) return;
    Path* parent = path.parent;
    while (parent != nullptr && parent->unstarted.empty()) parent = parent->parent;
    if (parent != nullptr) start_a_side(block, warp, *parent, path.all);
    return;
  }
  diverge(block, warp, path);
}

void Device::diverge(Block& block, Warp& warp, Path& path) {
  const Lanes came = std::exchange(path.lanes, path.lanes & warp.live);
  std::vector<Lanes> sides;
  for (Lanes rest = path.lanes; rest != 0; rest &= ~sides.back()) {
    const auto position = first_of(warp, rest).position();
    Lanes& side = sides.emplace_back();
    for (const Lane* lane : warp.lanes)
      side |= lane->position() == position ? lane->bit() & rest : 0;
  }
  if (sides.size() == 1 && first_of(warp, path.lanes).position() != path.end)
    return go_on(block, warp, path, came);
  if (sides.size() > 1) {
    std::ranges::sort(sides, {}, [&](Lanes side) { return first_of(warp, side).next; });
    if (way_ == 0) std::ranges::reverse(sides);
    path.sides = static_cast<std::uint32_t>(sides.size());
    for (const Lanes side : sides) {
      path.unstarted.push_back(
          &warp.paths.emplace_back(Path{side, side, meeting_point_after(path), &path}));
    }
    return start_a_side(block, warp, path, came);
  }
  Path* parent = path.parent;
  if (parent == nullptr) return;
  const Lanes ended = path.all;
  for (Lane* lane : warp.lanes) lane->path = (ended & lane->bit()) != 0 ? parent : lane->path;
  std::erase_if(warp.paths, [&](const Path& one) { return &one == &path; });
  if (--parent->sides > 0) {
    if (!parent->unstarted.empty()) start_a_side(block, warp, *parent, ended);
    return;
  }
  parent->lanes &= warp.live;
  parent->lanes == 0 ? diverge(block, warp, *parent) : go_on(block, warp, *parent, parent->all);
}

void Device::start_a_side(Block& block, Warp& warp, Path& parent, Lanes after) {
  Path& side = *parent.unstarted.back();
  parent.unstarted.pop_back();
  go_on(block, warp, side, after);
}

void Device::go_on(Block& block, Warp& warp, Path& path, Lanes after) {
  path.stopped = 0;
  for (Lane* lane : warp.lanes) lane->path = (path.lanes & lane->bit()) != 0 ? &path : lane->path;
  join(block, warp, after, path.lanes, false);
}

// More sentences about a lane that waits for ever, or none.
std::string Device::lock_step_behind(const Lane& lane) {
  if (!is_in_lock_step_ || lane.path->parent == nullptr) return "";
  const Warp& warp = lane.block.warps[lane.warp()];
  const Lanes held = warp.live & ~lane.path->lanes;
  if (held == 0) return "";
  const Lane& other = first_of(warp, held);
  return fmt::format(
      ". Its warp runs in lock step, so thread {}, which is not in that loop, waits for it at "
      "{} and never goes on. One cure is -arch=sm_70 or later, on which each lane makes its own "
      "progress. This is read from the PTX, and ptxas may still move code into or out of the loop",
      other.view.thread, describe(runtime.stacks()[stack_of(other, *other.next)].site));
}

}  // namespace heddle::cuda
