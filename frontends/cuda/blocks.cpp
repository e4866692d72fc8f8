// The part of the device that starts blocks and runs their lanes. A block that takes no step has
// ended before the next begins, so a launch of any size needs the room of one.
#include <numeric>

#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

constexpr std::uint32_t laps_between_pauses = 4096;
constexpr std::size_t blocks_of_a_crowd = 4;  // That take turns.

// A permutation of the numbers below `count`, for each `order`. The first leaves them as they are.
std::uint32_t permuted(Word n, Word count, std::uint32_t order) {
  if (order == 0) return static_cast<std::uint32_t>(n);
  Word stride = order == 1 ? count - 1 : derive(order, 0) % count;
  while (std::gcd(stride, count) != 1) ++stride;
  return static_cast<std::uint32_t>(((n + 1) * stride + order - 1) % count);
}

}  // namespace

void Device::run_lanes() {
  do {
    while (!runnable_.empty()) {
      Lane& lane = *runnable_.front();
      runnable_.pop_front();
      run(lane);
    }
    answer_masks();
  } while (!runnable_.empty() || start_a_block());
  for (Lane* lane : std::exchange(in_failed_tries_, {})) lane->failed_try = nullptr;
  failed_tries_.clear();
  if (!twins_.empty()) twins_.clear();
  if (stop_ && has_a_lesson()) running_->depart(Departure::impossible);
}

bool Device::start_a_block() {
  if (launching_.empty()) return false;
  keep_going();
  Task& task = *launching_.front();
  const Word count = task.launch.grid.size();
  if (task.started_blocks == 0) random_ = Random{task.order};
  for (std::size_t n = task.order == 0 ? 1 : blocks_of_a_crowd;
       n > 0 && task.started_blocks < count; --n) {
    if (spare_blocks_.empty()) spare_blocks_.push_back(&blocks_.emplace_back());
    Block& block = *spare_blocks_.back();
    spare_blocks_.pop_back();
    prepare(block, task, permuted(task.started_blocks++, count, task.order));
    for (std::size_t lane = 0; lane < block.lanes.size(); ++lane)
      runnable_.push_back(block.lanes[permuted(lane, block.lanes.size(), task.order)]);
  }
  if (task.started_blocks == count) launching_.pop_front();
  return true;
}

void Device::prepare(Block& block, Task& task, std::uint32_t number) {
  const auto size = static_cast<std::uint32_t>(task.launch.block.size());
  const ptx::Function& entry = task.launch.kernel->entry;
  if (block.task != &task) block.shared.clear();
  block.task = &task;
  block.number = number;
  block.live = block.moving = size;
  block.at_barriers = block.atomic_reads = 0;
  block.bytes = size * (sizeof(Lane) + entry.registers * sizeof(Word) + entry.local_size);
  resident_bytes_ += block.bytes;
  begin_period(block);
  for (Barrier& barrier : block.barriers) {
    if (!barrier.waiting.empty() || barrier.warps != 0) barrier = {};
  }
  block.visits.clear();
  block.is_shared_fresh.assign(block.shared.size(), false);
  if (!block.repeated_reads.empty()) block.repeated_reads = {};
  while (block.storage.size() < size) block.storage.emplace_back(*this, block);
  block.lanes.resize(size);
  block.warps.resize((size + lanes_of_a_warp - 1) / lanes_of_a_warp);
  for (std::uint32_t first = 0; first < size; first += lanes_of_a_warp) {
    const auto lanes =
        std::span{block.lanes}.subspan(first, std::min(lanes_of_a_warp, size - first));
    Warp& warp = block.warps[first / lanes_of_a_warp] = {
        lanes, static_cast<Lanes>((Word{1} << lanes.size()) - 1)};
    Path* path = is_in_lock_step_ ? &warp.paths.emplace_back(Path{warp.live, warp.live}) : nullptr;
    for (std::uint32_t n = first; n < first + lanes.size(); ++n) {
      Lane& lane = *(block.lanes[n] = &block.storage[n]);
      static_cast<LaneLife&>(lane) = {.path = path};
      lane.view = {&task.after, task.number, number, n};
      lane.past = {task.start.point};
      lane.fences.clear();
      lane.laps_left = laps_between_pauses;
      lane.start(entry, task.launch.arguments);
    }
  }
}

// A lane that has come to a meeting is at its instruction only once it has stopped.
void Device::run(Lane& lane) {
  Block& block = lane.block;
  Warp& warp = block.warps[lane.warp()];
  is_in_lock_step_ ? run_on_path(lane) : lane.run();
  const State state = lane.state;
  switch (state) {
    case State::running: return runnable_.push_back(&lane);
    case State::at_step: ask_for_step(lane); return;
    case State::asking_for_mask: return asking_for_masks_.push_back(&lane);
    case State::at_barrier: arrive_at_barrier(lane); break;
    case State::in_warp: arrive_in_warp(lane); break;
    case State::finished: look_after_exit(block, warp); break;
    case State::on_path:
    case State::stopped: break;
  }
  if (is_in_lock_step_) follow(block, warp, *lane.path);
  if (block.live == 0) return retire(block);
  if (block.moving == 0) report_deadlock(block);
}

void Device::resume(Lane& lane) {
  lane.state = State::running;
  ++lane.block.moving;
  runnable_.push_back(&lane);
}

bool Device::wait(Lane& lane, State state) {
  lane.state = state;
  --lane.block.moving;
  return false;
}

bool Device::exit(Lane& lane) {
  Block& block = lane.block;
  --block.live;
  block.warps[lane.warp()].live &= ~lane.bit();
  if (lane.past.point != block.task->start.point) block.task->ends.add_point(lane.past.point);
  block.task->ends.add_causes(lane.past.causes);
  if (Agent* agent = lane.agent) {
    agent->lane = nullptr;
    if (agent->port != running_) agent->port->dismiss();
  }
  return wait(lane, State::finished);
}

void Device::retire(Block& block) {
  Task& task = *block.task;
  resident_bytes_ -= block.bytes;
  spare_blocks_.push_back(&block);
  if (++task.finished_blocks < task.launch.grid.size()) return;
  finish(task);
  start_tasks();
}

// It looks for a cycle as Brent does. Only a write that is in a race could end one.
bool Device::pause_in_loop(Lane& lane) {
  keep_going();
  lane.laps_left = laps_between_pauses;
  const Word state = lane.hash().add(lane.stores, lane.meetings, lane.steps, lane.clock).low;
  if (state == lane.state_in_loop) {
    return stop(lane, Fault::Type::blocked,
                "is in a loop that never ends. If that waits for another thread, it needs an "
                "atomic or volatile load, since the compiler takes a plain one out of a loop");
  }
  if (std::has_single_bit(++lane.pauses)) lane.state_in_loop = state;
  return true;
}

}  // namespace heddle::cuda
