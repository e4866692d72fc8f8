// The part of the device in which lanes meet: at barriers, votes and shuffles. A meeting is no
// step. It passes on the events that its lanes have come after, and a barrier also what they know
// of memory. A lane that has finished is not waited for.
#include <fmt/format.h>

#include <bit>

#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

using ptx::Collective;

constexpr std::size_t most_visits = 64;

template <class Visit>
void for_each_lane(const Warp& warp, Lanes lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(*warp.lanes[static_cast<std::size_t>(std::countr_zero(lanes))]);
}

Lanes all_of(const Warp& warp) { return static_cast<Lanes>((Word{1} << warp.lanes.size()) - 1); }

Knowledge knowledge_of(const Warp& warp, Lanes lanes) {
  Knowledge all;
  const Knowledge* last = nullptr;
  for_each_lane(warp, lanes, [&](const Lane& lane) {
    const Knowledge* own = lane.view.knowledge.get();
    if (own != nullptr && own != std::exchange(last, own)) all.raise(*own);
  });
  return all;
}

bool exchange(const Warp& warp, Lanes present) {
  std::array<ptx::Thread*, lanes_of_a_warp> threads{};
  std::ranges::copy(warp.lanes, threads.begin());
  return ptx::exchange(std::span{threads}.first(warp.lanes.size()), present);
}

}  // namespace

// Which lanes run together is up to the GPU. One way has all that can, and the other each by
// itself.
bool Device::meet(Lane& lane, const ptx::Instruction& at) {
  if (is_of_a_block(at.collective)) return wait(lane, State::at_barrier);
  if (at.collective != Collective::active_mask) return wait(lane, State::in_warp);
  if (is_in_lock_step_ || way_ == 1 || lane.origin == 0) {
    lane.set(at.out[0], is_in_lock_step_ ? lane.path->lanes : lane.bit());
    return true;
  }
  lane.state = State::asking_for_mask;
  return false;
}

// Lanes that left one meeting have all stopped now, whatever the order of the steps before.
void Device::answer_masks() {
  if (asking_for_masks_.empty()) return;
  note("__activemask() gave either each lane by itself, or all that could have come together.",
       true);
  for (Lane* lane : std::exchange(asking_for_masks_, {})) {
    if (lane->state != State::asking_for_mask) continue;
    Warp& warp = lane->block.warps[lane->warp()];
    Lanes together = 0;
    for (const Lane* other : warp.lanes) {
      if (other->state == lane->state && other->origin == lane->origin &&
          other->position() == lane->position())
        together |= other->bit();
    }
    exchange(warp, together);
    for_each_lane(warp, together, [&](Lane& one) {
      ++one.next;
      --one.block.moving;
    });
    join(lane->block, warp, together, together, false);
  }
}

bool Device::arrive_in_warp(Lane& lane) {
  const Lanes members = ptx::members_named_by(lane);
  if ((members & lane.bit()) == 0) {
    ++lane.block.moving;
    ++lane.next;
    return fail(lane, Fault::Type::mismatch,
                fmt::format("came to a `{}` whose mask {:#010x} does not name its own lane",
                            lane.next[-1].opcode, members));
  }
  Warp& warp = lane.block.warps[lane.warp()];
  warp.meeting |= lane.bit();
  meet_in_warp(lane.block, warp, lane);
  return false;
}

void Device::meet_in_warp(Block& block, Warp& warp, const Lane& lane) {
  const Lanes members = ptx::members_named_by(lane) & all_of(warp);
  const Lanes present = members & warp.live;
  bool can_meet = (present & ~warp.meeting) == 0;
  for_each_lane(warp, can_meet ? present : 0,
                [&](const Lane& other) { can_meet = can_meet && ptx::can_meet(lane, other); });
  if (!can_meet) return;
  warp.meeting &= ~present;
  const bool is_a_barrier = lane.next->collective == Collective::sync_warp;
  if (is_a_barrier) {
    auto knowledge = std::make_shared<Knowledge>(knowledge_of(warp, members));
    const auto period = begin_period(block);
    for_each_lane(warp, members, [&](Lane& one) {
      knowledge->lanes.at(one.view.thread % lanes_of_a_warp) = period;
      if (one.state != State::finished) one.view.knowledge = knowledge;
    });
  } else if (exchange(warp, present)) {
    doubt(sites_[site_of(lane, *lane.next)], "shuffled from a lane that took no part");
  }
  for_each_lane(warp, present, [](Lane& one) { ++one.next; });
  join(block, warp, members, present, is_a_barrier);
}

// `lanes` go on, after all of the `awaited`.
void Device::join(Block& block, Warp& warp, Lanes awaited, Lanes lanes, bool orders_memory) {
  present_.clear();
  for_each_lane(warp, lanes, [&](Lane& lane) { present_.push_back(&lane); });
  if (std::has_single_bit(awaited | lanes)) return resume(*present_.front());
  bool passes_a_value = false;
  for_each_lane(warp, awaited | lanes, [&](const Lane& lane) {
    gathering_.add_causes(lane.past.causes);
    if (orders_memory) gathering_.add_point(lane.past.point);
    passes_a_value = passes_a_value || (!orders_memory && lane.past.causes);
  });
  if (passes_a_value) running_->note_vote();
  if (block.task->may_take_steps) {
    std::erase_if(warp.visits, [&](const Visit& one) {
      return (one.lanes & lanes) != 0 && ((awaited | lanes) & warp.live & ~one.lanes) != 0;
    });
  }
  join(present_, lanes, gathering_, warp.visits);
}

void Device::join(std::span<Lane* const> lanes, Lanes mask, Gathering& gathering,
                  std::vector<Visit>& visits) {
  const Past past = gathering.take(*running_);
  ++meetings_;
  for (Lane* lane : lanes) {
    if (past.point != Point::none) lane->past.point = past.point;
    if (past.causes) lane->past.causes = past.causes;
    lane->origin = meetings_;
    ++lane->meetings;
    resume(*lane);
  }
  if (past.causes) look_for_spin(lanes, mask, visits);
}

// If lanes are all as they were at an earlier meeting, have met no others and have changed nothing,
// they will do the same again until something changes that any of them has read.
void Device::look_for_spin(std::span<Lane* const> lanes, Lanes mask, std::vector<Visit>& visits) {
  Word steps = 0;
  for (const Lane* lane : lanes) steps += lane->steps;
  const auto is_the_same_group = [&](const Visit& one) { return one.lanes == mask; };
  const auto last = std::find_if(visits.rbegin(), visits.rend(), is_the_same_group);
  if (steps == (last == visits.rend() ? 0 : last->steps)) return;
  Hash state;
  std::vector<Actor> actors;
  for (const Lane* lane : lanes) {
    state.add(lane->hash(), lane->written, lane->allocations, lane->polls);
    if (lane->agent != nullptr) actors.push_back(lane->agent->port->actor);
  }
  const auto same = std::ranges::find(visits, state, &Visit::state);
  if (same != visits.end() && is_the_same_group(*same) && running_->is_quiet(same->start, actors)) {
    const FailedTry& failed = failed_tries_.emplace_back(FailedTry{same->start, std::move(actors)});
    for (Lane* lane : lanes) {
      lane->failed_try = &failed;
      in_failed_tries_.push_back(lane);
    }
  }
  if (same != visits.end() || visits.size() == most_visits)
    visits.erase(same != visits.end() ? same : visits.begin());
  visits.push_back({mask, steps, state, running_->begin_try()});
}

bool Device::arrive_at_barrier(Lane& lane) {
  Block& block = lane.block;
  const auto [number, threads] = ptx::barrier_named_by(lane);
  Barrier* barrier = number < block.barriers.size() ? &block.barriers.at(number) : nullptr;
  const bool is_first = barrier != nullptr && barrier->waiting.empty() && barrier->warps == 0;
  if (barrier == nullptr || threads % lanes_of_a_warp != 0 ||
      (!is_first && barrier->threads != threads)) {
    ++block.moving;
    ++lane.next;
    return fail(lane, Fault::Type::mismatch,
                fmt::format("came to barrier {} with a count of {} threads. A block has 16 "
                            "barriers, and all must give one the same multiple of 32",
                            number, threads));
  }
  barrier->threads = threads;
  barrier->waiting.push_back(&lane);
  ++block.at_barriers;
  if (threads != 0) count_warp(block, *barrier, lane.warp());
  meet_in_block(block, *barrier);
  return false;
}

// A barrier for a part of a block counts whole warps. One that only arrives then goes on.
void Device::count_warp(Block& block, Barrier& barrier, std::uint32_t number) {
  Warp& warp = block.warps[number];
  const auto is_of_it = [&](const Lane* lane) { return lane->warp() == number; };
  if (warp.live == 0 || std::ranges::count_if(barrier.waiting, is_of_it) < std::popcount(warp.live))
    return;
  barrier.warps |= 1U << number;
  barrier.knowledge.raise({knowledge_of(warp, all_of(warp)).warps});
  barrier.knowledge.warps.at(number) = begin_period(block);
  for (const Lane* lane : warp.lanes) barrier.gathering.add(lane->past);
  warp.visits.clear();
  if (warp.lanes[static_cast<std::size_t>(std::countr_zero(warp.live))]->next->collective !=
      Collective::arrive_in_block)
    return;
  block.at_barriers -= static_cast<std::uint32_t>(std::erase_if(barrier.waiting, is_of_it));
  for_each_lane(warp, warp.live, [](Lane& lane) { ++lane.next; });
  join(block, warp, all_of(warp), warp.live, false);
}

void Device::meet_in_block(Block& block, Barrier& barrier) {
  const bool is_whole = barrier.waiting.size() == block.live && block.live > 0 &&
                        (barrier.threads == 0 || block.live < block.lanes.size());
  const auto counted = static_cast<std::uint32_t>(std::popcount(barrier.warps)) * lanes_of_a_warp;
  if (!is_whole && (barrier.threads == 0 || counted < barrier.threads)) return;
  present_.clear();
  for (Lane* lane : barrier.waiting) {
    if (is_whole || (barrier.warps >> lane->warp() & 1U) != 0) present_.push_back(lane);
  }
  if (is_whole) check_divergence(block, barrier);
  std::ranges::sort(present_, {}, [](const Lane* lane) { return lane->view.thread; });
  if (!present_.empty() && present_.front()->next->collective >= Collective::count_in_block)
    ptx::reduce(std::vector<ptx::Thread*>{present_.begin(), present_.end()});
  const auto period = begin_period(block);
  const auto knowledge = is_whole ? nullptr : std::make_shared<const Knowledge>(barrier.knowledge);
  for (Lane* lane : present_) {
    ++lane->next;
    lane->view.knowledge = knowledge;
    if (!is_whole) continue;
    lane->view.block_end = period;
    lane->accessed = 0;
  }
  for (Lane* lane : is_whole ? std::span{block.lanes} : std::span<Lane*>{}) {
    barrier.gathering.add(lane->past);
    lane->last_access = nullptr;
  }
  for (Warp& warp : block.warps) warp.visits.clear();
  block.at_barriers -= static_cast<std::uint32_t>(present_.size());
  std::vector<Visit> none;
  join(present_, 0, barrier.gathering, is_whole ? block.visits : none);
  std::erase_if(barrier.waiting, [](const Lane* lane) { return lane->state == State::running; });
  barrier.warps = 0;
  if (!is_whole) barrier.knowledge = {};
}

// All threads must come to the same aligned barrier. One that has finished is excused, unless it
// has gone past the barrier and done more.
void Device::check_divergence(const Block& block, const Barrier& barrier) {
  Lane& first = *barrier.waiting.front();
  if (!first.next->is_aligned || barrier.threads != 0) return;
  const ptx::Function& kernel = *first.frames().front().function;
  const auto here =
      kernel.index_of(first.frames().size() > 1 ? first.frames()[1].call : first.next);
  const ptx::Instruction* excused = nullptr;
  for (const Lane* other : block.lanes) {
    const ptx::Instruction* last = other->last_access;
    const bool is_gone = other->state == State::finished;
    if (is_gone ? last == nullptr || last == excused : other->next == first.next) continue;
    if (is_gone && (kernel.module.source().lines[last->line].number == 0 ||
                    !kernel.flow->leads(here, kernel.index_of(last)) ||
                    kernel.flow->leads(kernel.index_of(last), here))) {
      excused = last;
      continue;
    }
    const Site there = runtime.stacks()[stack_of(*other, is_gone ? *last : *other->next)].site;
    ++first.next;
    runtime.halt(*running_,
                 fault_of(running_->trace(), first, Fault::Type::mismatch,
                          fmt::format("came to a divergent barrier: thread {} of its block {} {}, "
                                      "but all must come to the same one",
                                      other->view.thread,
                                      is_gone ? "has passed it by, and went on to"
                                              : "came to the barrier at",
                                      describe(there))));
  }
  if (block.live < block.lanes.size()) {
    note(
        fmt::format("Some threads had ended without coming to the barrier at {}. They were taken "
                    "to have arrived, as on sm_70 and later.",
                    describe(runtime.stacks()[stack_of(first, *first.next)].site)));
  }
}

void Device::look_after_exit(Block& block, Warp& warp) {
  for_each_lane(warp, warp.meeting, [&](const Lane& lane) {
    if (lane.state == State::in_warp) meet_in_warp(block, warp, lane);
  });
  for (auto barrier = block.barriers.begin();
       block.at_barriers > 0 && barrier != block.barriers.end(); ++barrier) {
    if (barrier->waiting.empty()) continue;
    const auto number = static_cast<std::uint32_t>(&warp - block.warps.data());
    if (barrier->threads != 0) count_warp(block, *barrier, number);
    meet_in_block(block, *barrier);
  }
}

}  // namespace heddle::cuda
