// The part of the device in which a lane becomes an actor, and takes steps.
#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "base/text.hpp"
#include "core/action.hpp"
#include "frontends/cuda/device.hpp"
#include "runtime/blame.hpp"

namespace heddle::cuda {
namespace {

// Beyond these, a launch that never synchronises is sampled without the machine.
constexpr std::uint32_t actors_of_a_crowd = 512;
constexpr std::uint32_t steps_of_a_crowd = 5000;
constexpr std::size_t most_agents = 4000;
// No location of the machine has these addresses otherwise.
constexpr Word shared_locations = 0x4000'0000'0000;

}  // namespace

// Before a lane's first step, a fence has nothing to acquire, and only a later step can make it
// release. It could acquire through an update whose result was dropped, unless it has `sc`: then
// the order of those fences does the same.
bool Device::fence(Lane& lane, const ptx::Instruction& at) {
  if (std::exchange(lane.has_result, false) || is_sequentially_consistent_) return true;
  const bool has_sc = at.order == Order::seq_cst;
  if (!has_sc && acquires(at.order) && lane.last_reduction != 0) {
    lessons_.note(Kind::takes_steps, lane.view.task);
    lessons_.note(Kind::contended, lane.view.task, lane.last_reduction / Shadow::granule);
  }
  const bool is_ordered = has_sc && lessons_.has(Kind::orders_fences);
  if (has_sc && !is_ordered && weakened_.size() < most_weakened_fences) {
    has_weakened_a_fence_ = true;
    weakened_.emplace_back(Standpoint{lane.view, lane.past.point}).view.own_end =
        begin_period(lane.block);
  }
  if (lane.agent != nullptr || is_ordered) {
    lane.state = State::at_step;
    return false;
  }
  if (!lane.block.task->may_take_steps) return true;
  std::erase_if(lane.fences, [&](const Lane::Fence& one) { return one.access.scope <= at.scope; });
  lane.fences.push_back({step_of(lane, at), lane.past.point, lane.view});
  lane.fences.back().view.own_end = begin_period(lane.block);
  lane.accessed = derive(lane.accessed, static_cast<Word>(at.scope));
  return true;
}

detail::Access Device::step_of(Lane& lane, const ptx::Instruction& at) {
  const bool is_fence = at.action == Action::fence;
  const bool is_weakened = at.order == Order::seq_cst && !lessons_.has(Kind::orders_fences);
  const ptx::Request request = is_fence ? ptx::Request{} : lane.pending;
  return {.action = at.action == Action::read    ? Action::load
                    : at.action == Action::write ? Action::store
                                                 : at.action,
          .order = is_sequentially_consistent_ ? Order::seq_cst
                   : is_weakened               ? Order::acq_rel
                                               : at.order,
          .scope = at.scope,
          .is_signed = at.type.is_signed(),
          .is_float = at.type.is_float() && at.mode == 1,
          .size = at.size,
          .operand = request.operand,
          .expected = request.expected.low,
          .expected_high = request.expected.high,
          .site = runtime.stacks()[sites_[site_of(lane, at)].stack].site};
}

std::vector<std::uint32_t> Device::events_before(const Lane& lane) {
  std::vector<std::uint32_t> events;
  for (const Causes* causes : {lane.block.task->start.causes.get(), lane.past.causes.get()}) {
    if (causes == nullptr) continue;
    for (const auto& [actor, event] : *causes) events.push_back(event);
  }
  return events;
}

// A lane that has met no other since its last step is still in that step's event.
bool Device::ask_for_step(Lane& lane) {
  Task& task = *lane.block.task;
  const ptx::Instruction& at = *lane.next;
  const bool adds_halves = at.action == Action::add && at.type.is_float() && at.type.size == 2;
  if ((++task.steps > steps_of_a_crowd || task.actors >= actors_of_a_crowd || adds_halves) &&
      task.launch.kernel->never_synchronises &&
      !lessons_.has(Kind::cannot_be_crowded, task.number)) {
    lessons_.note(Kind::crowded, task.number);
    running_->depart(Departure::impossible);
  }
  if (adds_halves) {
    ++lane.next;
    return lane.fail(at, Lane::Trouble::unknown);
  }
  if (lane.origin == 0 || (lane.agent == nullptr && !start_actor(lane))) return false;
  lane.agent->is_unparked = true;
  lane.agent->port->unpark(events_before(lane));
  if (const FailedTry* failed = lane.failed_try)
    lane.agent->port->sleep(failed->start, failed->actors);
  return false;
}

bool Device::start_actor(Lane& lane) {
  Task& task = *lane.block.task;
  const View& view = lane.view;
  const Word key = key_of(view.task, view.block, view.thread);
  const auto group = task.first_group + (task.launch.workspace != 0 ? 0 : view.block);
  ActorPort** twin = twin_slot(lane);
  ActorPort* port = agents_.size() >= most_agents
                        ? nullptr
                        : running_->start_actor({key,
                                                 {.block = task.first_group + view.block},
                                                 group,
                                                 label_of(task, view.block, view.thread),
                                                 periods_[task.period].time,
                                                 twin != nullptr ? *twin : nullptr});
  if (port == nullptr) {
    ++lane.next;
    return fail(lane, Fault::Type::limit,
                fmt::format("went past the limit of {} threads that synchronise by atomics and "
                            "fences. Launch fewer",
                            grouped(most_agents)));
  }
  if (twin != nullptr) *twin = port;
  ++task.actors;
  agents_by_key_[key] = lane.agent = &agent_of(*port);
  lane.agent->lane = &lane;
  return true;
}

// Two lanes are twins if they have made the same accesses since they last met, are in one state,
// and cannot come to ask who they are. Null if it can have none.
ActorPort** Device::twin_slot(const Lane& lane) {
  const Launch& launch = lane.block.task->launch;
  const ptx::Function& function = lane.function();
  const unsigned asked = function.flow->asked_from(function.index_of(lane.next));
  if (lane.frames().size() > 1 || (asked & ptx::of_lane) != 0 || launch.kernel->has_warp_collective)
    return nullptr;
  const bool is_any_block_alike =
      asked == 0 && launch.block.size() == 1 && !launch.kernel->has_shared_memory;
  return &twins_[lane.hash().add(lane.view.task, is_any_block_alike ? 0 : lane.view.block,
                                 is_in_lock_step_ ? lane.warp() : 0, lane.origin, lane.accessed,
                                 lane.clock)];
}

void Device::run(ActorPort& port, Word /*key*/) {
  Agent& agent = agent_of(port);
  port.own_state = &agent;
  Blame blame{};
  try {
    for (take_step(agent); agent.lane != nullptr; take_step(agent)) {
      if (agent.lane->state != State::at_step || agent.is_unparked) port.park();
    }
    return port.end_operation({});
  } catch (const std::exception&) {
    blame = blame_for_exception();
  }
  runtime.halt(port, {Fault::Type::limit,
                      fmt::format("A kernel could not go on, since heddle {}", blame.what.data()),
                      port.tick()});
}

void Device::take_step(Agent& agent) {
  Lane& lane = *agent.lane;
  ActorPort& port = *(running_ = agent.port);
  const auto catch_up = [&](Point point) {
    if (point != port.last_point()) port.come_after(point);
  };
  keep_going(deadline_of_steps_);
  agent.is_unparked = false;
  for (const Lane::Fence& fence : std::exchange(lane.fences, {})) {
    catch_up(fence.point);
    port.perform(fence.access);
    agent.views.emplace_back(port.last_point(), fence.view);
  }
  catch_up(lane.past.point);
  if (lane.next->action == Action::fence) {
    port.perform(step_of(lane, *lane.next));
    running_ = &port;
    lane.past.point = port.last_point();
  } else {
    take_access(lane, port);
  }
  agent.views.emplace_back(lane.past.point, lane.view).second.own_end = begin_period(lane.block);
  lane.past.causes = std::make_shared<const Causes>(Causes{{port.actor, port.event()}});
  lane.origin = 0;
  ++lane.steps;
  awaits_a_write_ = port.awaits_a_write();
  if (!suspects_.empty()) judge_suspects();
  if (lane.state == State::at_step) {
    lane.has_result = true;
    lane.state = State::running;
    runnable_.push_back(&lane);
  }
  run_lanes();
}

// Real memory holds the latest value of each location. Others may free it while the lane waits for
// its turn.
void Device::take_access(Lane& lane, ActorPort& port) {
  const ptx::Instruction& at = *lane.next;
  const auto site = site_of(lane, at);
  const Word address = lane.pending.address;
  const auto live_buffer = [&]() -> Buffer* {
    Buffer* buffer = buffer_for(lane, sites_[site], address);
    if (buffer != nullptr && buffer->has(address, at.size) && !buffer->is_freed) return buffer;
    ++lane.next;
    fail_access(lane, at, address, buffer);
    return nullptr;
  };
  Buffer* buffer = live_buffer();
  if (buffer == nullptr) return;
  std::byte* data = buffer->data + (address - buffer->address);
  detail::Access step = step_of(lane, at);
  step.address = location_of(&lane.block, *buffer, address, at.size, &at.type);
  detail::Bits latest;
  std::memcpy(static_cast<void*>(&latest), data, at.size);
  port.overwrite(step.address, at.size, latest);
  lane.pending.found = port.perform(step);
  if (port.is_given_up()) port.depart(Departure::impossible);
  running_ = &port;
  lane.past.point = port.last_point();
  if (buffer = live_buffer(); buffer == nullptr) return;
  std::memcpy(data, &port.trace().memory[step.address.offset], at.size);

  const bool changes = !only_reads(step.action) && !is_lost_swap(step, lane.pending.found);
  const Sort sort = is_plain(at.action) ? Sort::read_as_step
                                        : Sort::first_atomic_step +
                                              2 * static_cast<unsigned>(std::countr_zero(at.size));
  const auto period = begin_period(lane.block);
  steps_[period] = {lane.past.point, static_cast<std::uint32_t>(port.trace().steps.size() - 1),
                    port.event()};
  check({lane.view, lane.past.point, lane.block.task, &lane}, *buffer, address, at.size,
        record_of(sort + (changes ? 1 : 0), period, site, lane.view.thread));
  const bool polls = sites_[site].is_a_poll && at.action == Action::load;
  lane.last_poll = polls ? &at : nullptr;
  if (!polls) lane.polls = 0;
  if (at.mode > 1 && at.type.size <= sizeof(Word) && !is_plain(at.action)) {
    note(
        "An atomic or volatile access of a vector was taken to be one access, as it is on GPUs. "
        "PTX promises that only of each element.");
  }
  const Launch& launch = lane.block.task->launch;
  if (is_fair_ && has_result(at.action) &&
      (streams_.size() > 1 || (launch.workspace == 0 && launch.grid.size() > 1)) &&
      !std::exchange(has_noted_fairness_, true)) {
    note(
        "Each block was taken to run sooner or later, which a GPU promises only to those that it "
        "has started. --set fairness=weak_obe assumes no more than that.");
  }
}

Address Device::location_of(const Block* block, const Buffer& buffer, Word address,
                            std::uint32_t size, const ptx::Type* type) {
  Word key = address;
  if (buffer.kind == Buffer::Kind::shared) {
    const auto known = shared_locations_.try_emplace(
        {block->task->number, block->number, buffer.address}, shared_locations_.size());
    key = shared_locations + known.first->second * ptx::shared_spacing + (address - buffer.address);
  }
  const Address location = runtime.locations().at(key, size);
  if (runtime.describes() && named_.insert(location.offset).second) {
    const bool is_float = type != nullptr && type->is_float() && type->size == size && size > 2;
    runtime.locations().layout()->rename(
        location.offset, name_of(buffer, address, size),
        is_float ? detail::Format::floating : detail::Format::signed_integer);
  }
  return location;
}

}  // namespace heddle::cuda
