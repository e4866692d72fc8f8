// The part of the device that says what went wrong, and names threads and memory for a report.
#include <fmt/format.h>

#include <bit>

#include "base/text.hpp"
#include "core/action.hpp"
#include "core/names.hpp"
#include "core/race_text.hpp"
#include "frontends/cuda/device.hpp"

namespace heddle::cuda {
namespace {

constexpr std::size_t most_waits_reported = 4;

// "3", or "(3,1)" if it has more than one side.
std::string position_in(const Extent& extent, std::uint32_t n) {
  const unsigned sides = extent.sides[2] > 1 ? 3 : extent.sides[1] > 1 ? 2 : 1;
  std::string text = std::to_string(extent.coordinate(n, 0));
  for (unsigned axis = 1; axis < sides; ++axis)
    text += fmt::format(",{}", extent.coordinate(n, axis));
  return sides > 1 ? '(' + text + ')' : text;
}

// "the kernel fill", "the cudaMemcpy"
std::string called(const Task& task) {
  return fmt::format("the {}{}", task.launch.kernel != nullptr ? "kernel " : "", task.call);
}

std::string in_its_stream(const Task& task) {
  return task.stream == Device::default_stream
             ? called(task) + " in the default stream"
             : fmt::format("{} in stream {}", called(task), task.stream);
}

}  // namespace

std::string Device::name_of(const Task& task, std::uint32_t block, std::uint32_t thread) {
  if (task.launch.kernel == nullptr) return called(task);
  return fmt::format("block {} thread {}", position_in(task.launch.grid, block),
                     position_in(task.launch.block, thread));
}

std::string Device::label_of(const Task& task, std::uint32_t block, std::uint32_t thread) {
  return fmt::format("{}: {}", name_of(task, block, thread), task.call);
}

// Unless the size of an element is known, it is taken to be that of the access.
std::string Device::name_of(const Buffer& buffer, Word address, Word size) {
  const Word offset = address - buffer.address;
  const Word element = buffer.element_size != 0 ? buffer.element_size : size;
  const bool is_declared = buffer.allocated_at == 0;
  if (size == 0 || (is_declared && std::max(size, element) >= buffer.size && offset == 0))
    return buffer.name;
  return fmt::format("{}[{}]{}", buffer.name, offset / element,
                     offset % element == 0 ? "" : fmt::format("+{}", offset % element));
}

// A thread that has taken no step gets an actor only now.
std::uint32_t Device::operation_of(Trace& trace, const Task& task, std::uint32_t block,
                                   std::uint32_t thread) {
  if (const auto agent = agents_by_key_.find(key_of(task.number, block, thread));
      agent != agents_by_key_.end())
    return agent->second->port->operation();
  const auto index = static_cast<std::uint32_t>(trace.operations.size());
  const Actor last = std::ranges::max(trace.operations, {}, &Operation::actor).actor;
  trace.operations.push_back({.called = periods_[task.period].time,
                              .arg = trace.values->text(label_of(task, block, thread)),
                              .id = trace.values->integer(index),
                              .actor = Actor{number(last) + 1},
                              .seq = 0,
                              .name = 1});
  return index;
}

// The lane is at the instruction after the one that fails.
Fault Device::fault_of(Trace& trace, Lane& lane, Fault::Type type, std::string message) {
  const Task& task = *lane.block.task;
  const auto stack = stack_of(lane, lane.next[-1]);
  auto& stacks = runtime.stacks();
  Fault fault{type,
              std::move(message),
              running_->tick(),
              stacks[stack].site,
              {operation_of(trace, task, lane.view.block, lane.view.thread)}};
  if (!runtime.describes()) return fault;
  fault.stacks =
      stacks.text(capitalised(name_of(task, lane.view.block, lane.view.thread)) + " is", stack) +
      stacks.text("The host launched " + called(task), task.stack);
  return fault;
}

// A check is no branch of the code under test. So it must not keep others from the steps that lead
// to the write which an early read has met.
bool Device::fail(Lane& lane, Fault::Type type, std::string message) {
  if (running_->awaits_a_write() || has_a_lesson()) return stop(lane, type, std::move(message));
  runtime.halt(*running_, fault_of(running_->trace(), lane, type, std::move(message)));
}

bool Device::stop(Lane& lane, Fault::Type type, std::string message) {
  if (!stop_) stop_ = {&lane, lane.next, type, std::move(message)};
  lane.state = State::stopped;
  return false;
}

// The rest of a sentence about bytes that may not be accessed.
std::string Device::why_invalid(const Buffer* buffer, Word address, Word size) {
  constexpr Word first_mapped_address = 4096;
  if (buffer == nullptr) {
    if (address < first_mapped_address) return "through a null pointer";
    if (address - ptx::local_window < 2 * ptx::window_size)
      return "outside its own local memory and parameters, or at an address that is not aligned";
    if (!native::areas.contains(address) && runtime.image().with_address(address) == nullptr)
      return fmt::format("address {:#x}, where the GPU has no memory", address);
    return runtime.name_of(address, size).text + ", which is the host's own memory";
  }
  if (!buffer->has(address, size)) {
    return fmt::format("{} at offset {} of {}, which has only {}", counted(size, "byte"),
                       static_cast<std::int64_t>(address - buffer->address), buffer->name,
                       grouped(buffer->size));
  }
  if (buffer->is_freed) {
    return fmt::format("{}, which had been freed ({})", name_of(*buffer, address, size),
                       describe(runtime.stacks()[buffer->freed_at].site));
  }
  return fmt::format("{} at offset {} of {}, which is not aligned to that size",
                     counted(size, "byte"), address - buffer->address, buffer->name);
}

std::string Device::origin_of(const Buffer* buffer) {
  if (buffer == nullptr || !runtime.describes()) return "";
  auto& stacks = runtime.stacks();
  return stacks.text("The program freed " + buffer->name, buffer->freed_at) +
         stacks.text("The program allocated " + buffer->name, buffer->allocated_at);
}

bool Device::fail_access(Lane& lane, const ptx::Instruction& at, Word address,
                         const Buffer* buffer) {
  faulty_buffer_ = buffer;
  return fail(lane, Fault::Type::invalid_access,
              fmt::format("tried to {} {}", heddle::name_of(at.action),
                          why_invalid(buffer, address, at.size)));
}

Buffer& Device::require(Host& self, Word address, Word size, std::string_view verb) {
  Buffer* buffer = memory.near(address);
  if (buffer != nullptr && buffer->has(address, size) && !buffer->is_freed) return *buffer;
  faulty_buffer_ = buffer;
  runtime.fail(self, Fault::Type::invalid_access,
               fmt::format("tried to {} {}", verb, why_invalid(buffer, address, size)));
}

void Device::report_deadlock(Block& block) {
  const auto is_at_a_meeting = [](const Lane* lane) {
    return lane->state == State::in_warp || lane->state == State::at_barrier;
  };
  const auto in_warp = std::ranges::find(block.lanes, State::in_warp, &Lane::state);
  Lane& lane = **(
      in_warp != block.lanes.end() ? in_warp : std::ranges::find_if(block.lanes, is_at_a_meeting));
  const bool is_of_warp = lane.state == State::in_warp;
  const auto other = std::ranges::find_if(block.lanes, [&](const Lane* one) {
    if (one->state == State::finished) return false;
    if (!is_of_warp) {
      return one->state != lane.state ||
             ptx::barrier_named_by(*one).number != ptx::barrier_named_by(lane).number;
    }
    return one->warp() == lane.warp() && (ptx::members_named_by(lane) & one->bit()) != 0 &&
           (one->state != lane.state || !ptx::can_meet(lane, *one));
  });
  auto message = is_of_warp ? fmt::format("waits for ever for the lanes {:#010x} of its warp",
                                          ptx::members_named_by(lane))
                            : "waits for ever at a barrier of its block";
  if (other == block.lanes.end()) {
    message += ", which counts more threads than come";
  } else {
    const Lane& absent = **other;
    message += fmt::format(", since thread {} waits {} at {}", absent.view.thread,
                           absent.state == State::at_barrier ? "at a barrier of the block"
                           : absent.state == State::in_warp  ? "with another mask or instruction"
                                                             : "for its warp in lock step",
                           describe(runtime.stacks()[stack_of(absent, *absent.next)].site));
  }
  ++block.moving;
  ++lane.next;
  fail(lane, Fault::Type::blocked, std::move(message));
}

// An access that was no step has no value that is known.
std::uint32_t Device::step_for(const Accessor& who, const Conflict& conflict, Record record) {
  if (const auto step = steps_.find(record.period); step != steps_.end() && is_step(record.sort()))
    return step->second.index;
  Trace& trace = running_->trace();
  const Period period = periods_[record.period];
  const bool is_of_host = period.task >= Period::of_host;
  const auto size_of = [&](Record one) { return sites_[one.site].size; };
  const std::uint32_t size =
      size_of(record) != 0 ? size_of(record)
                           : std::max({size_of(conflict.earlier), size_of(conflict.later), 1U});
  const Word first = conflict.address + static_cast<Word>(std::countr_zero(static_cast<unsigned>(
                                            conflict.earlier.bytes & conflict.later.bytes)));
  const bool is_a_change = changes(record.sort());
  const Step step{
      .started = period.time,
      .ended = period.time,
      .operation = is_of_host
                       ? agents_[period.task - Period::of_host].port->operation()
                       : operation_of(trace, tasks_[period.task], period.block, record.thread),
      .size = size,
      .address = location_of(who.lane != nullptr ? &who.lane->block : nullptr, *conflict.buffer,
                             std::max(first / size * size, conflict.buffer->address), size),
      .words = Value::null(),
      .site = runtime.stacks()[sites_[record.site].stack].site,
      .action = sites_[record.site].action != Action::read ? sites_[record.site].action
                : is_plain(record.sort()) ? (is_a_change ? Action::write : Action::read)
                                          : (is_a_change ? Action::store : Action::load),
      .scope = Scope::system};
  trace.steps.push_back(step);
  return static_cast<std::uint32_t>(trace.steps.size() - 1);
}

// What would order the two, if the program does not mean atomics to.
std::string Device::lack_between(Record earlier, Record later) {
  const Period& first = periods_[earlier.period];
  const Period& second = periods_[later.period];
  if (first.task >= Period::of_host)
    return fmt::format("the host goes on while {} may still run", called(tasks_[second.task]));
  if (second.task >= Period::of_host) {
    return fmt::format(
        "it does not wait for {}, as cudaDeviceSynchronize() or cudaStreamSynchronize() "
        "would",
        called(tasks_[first.task]));
  }
  if (first.task != second.task) {
    return fmt::format("{} does not wait for {}, as it would after cudaStreamWaitEvent()",
                       in_its_stream(tasks_[second.task]), in_its_stream(tasks_[first.task]));
  }
  if (!is_plain(earlier.sort()) || !is_plain(later.sort()))
    return "one is plain, so it needs a barrier, or fences and atomics, between it and the other";
  if (first.block != second.block)
    return "the two threads are in different blocks, and no fences and atomics come between them";
  return fmt::format("no {} comes between the two accesses",
                     earlier.thread / lanes_of_a_warp == later.thread / lanes_of_a_warp
                         ? "__syncwarp() or __syncthreads()"
                         : "__syncthreads()");
}

std::string Device::stacks_of(Record record) {
  const Period& period = periods_[record.period];
  const auto who = period.task >= Period::of_host
                       ? describe(running_->trace(), Actor{period.task - Period::of_host})
                       : name_of(tasks_[period.task], period.block, record.thread);
  return runtime.stacks().text(
      fmt::format("{}'s {} is", capitalised(who), changes(record.sort()) ? "write" : "read"),
      sites_[record.site].stack);
}

void Device::report_race(const Accessor& who, const Conflict& conflict) {
  const auto& [buffer, address, earlier, later] = conflict;
  for (const Record one : {earlier, later}) lines.note(sites_[one.site].changeable);
  is_race_certain_ = !needs_weak_fences(who, earlier);
  const auto first = step_for(who, conflict, earlier);
  const auto second = step_for(who, conflict, later);
  Trace& trace = running_->trace();
  if (!is_step(later.sort()))
    trace.steps[second].started = trace.steps[second].ended = running_->tick();
  const auto block_of = [&](Record one) {
    const Period& period = periods_[one.period];
    return period.task >= Period::of_host ? 0 : key_of(period.task, period.block, 0);
  };
  std::map<Actor, Word> blocks;
  for (const auto& [key, agent] : agents_by_key_) blocks[agent->port->actor] = key >> 10U << 10U;
  blocks[trace.operations[trace.steps[first].operation].actor] = block_of(earlier);
  blocks[trace.operations[trace.steps[second].operation].actor] = block_of(later);
  const bool is_in_one_block = block_of(earlier) == block_of(later);
  const auto together = [&](Actor a, Actor b) {
    return a == b || (!is_in_one_block && blocks[a] == blocks[b]);
  };
  const Scope needed = is_in_one_block                                  ? Scope::block
                       : block_of(earlier) == 0 || block_of(later) == 0 ? Scope::system
                                                                        : Scope::device;
  Fault race = race_between(
      trace, first, second,
      explain_race(trace, needed, first, second, together, lack_between(earlier, later)),
      running_->tick());
  if (runtime.describes()) race.stacks = stacks_of(later) + stacks_of(earlier) + origin_of(buffer);
  runtime.halt(*running_, std::move(race));
}

// Whoever waits for a lane that has stopped is not to blame.
void Device::leave(Trace& trace) {
  if (trace.faults.empty()) return;
  if (stop_ && has_fault(trace, Fault::Type::blocked)) {
    std::erase_if(trace.faults, [](const Fault& one) { return one.type == Fault::Type::blocked; });
    stop_->lane->next = stop_->next;
    trace.faults.push_back(fault_of(trace, *stop_->lane, stop_->type, stop_->message));
  }
  Fault& fault = trace.faults.front();
  const bool is_a_wait = fault.type == Fault::Type::blocked || fault.type == Fault::Type::livelock;
  if (is_a_wait) trace.faults.resize(std::min(trace.faults.size(), most_waits_reported));
  const auto actor =
      fault.operations.empty() ? 0 : number(trace.operations[fault.operations.front()].actor);
  const Lane* lane = actor < agents_.size() ? agents_[actor].lane : nullptr;
  if (is_a_wait && lane != nullptr && lane->state == State::at_step)
    fault.message += lock_step_behind(*lane);
  if (is_a_wait && querying_hosts_ > 0) {
    fault.type = Fault::Type::limit;
    fault.message += ", unless the host goes on after more queries than heddle has let it make";
  }
  if (!runtime.describes()) return;
  fault.stacks += origin_of(faulty_buffer_);
  if (fault.type != Fault::Type::data_race) fault.stacks += doubts_;
}

}  // namespace heddle::cuda
