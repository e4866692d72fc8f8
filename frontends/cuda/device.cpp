#include "frontends/cuda/device.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace heddle::cuda {

Device::Device(threads::Runtime& runtime, const Origin& origin, std::size_t most_bytes)
    : runtime{runtime},
      lines{runtime.stacks(), origin.overrides},
      is_sequentially_consistent_{origin.machine == "sc"},
      is_in_lock_step_{origin.machine == "gpu-lockstep"},
      allows_races_{is_sequentially_consistent_ || runtime.ignores_races()},
      is_fair_{origin.settings.text("fairness").ends_with("_fair")},
      most_bytes_{most_bytes},
      lessons_{origin.facts} {
  runtime.attach(*this);
}

void Device::begin_execution() {
  ++executions_;
  lessons_.drop_fresh();
  spare_blocks_.clear();
  for (Block& block : blocks_) {
    block.task = nullptr;
    spare_blocks_.push_back(&block);
  }
  memory.begin_execution();
  for (AccessSite& site : sites_) site.buffer = nullptr;
  streams_.assign(1, {});
  tasks_.clear();
  unstarted_.clear();
  launching_.clear();
  runnable_.clear();
  asking_for_masks_.clear();
  periods_.assign(1, {});
  steps_.clear();
  agents_.clear();
  agents_by_key_.clear();
  host_clocks_.assign(1, {});
  failed_tries_.clear();
  in_failed_tries_.clear();
  twins_.clear();
  awaits_a_write_ = false;
  while_awaiting_.clear();
  suspects_.clear();
  weakened_.clear();
  way_.reset();
  stop_.reset();
  gathering_ = {};
  faulty_buffer_ = nullptr;
  named_.clear();
  doubts_.clear();
  known_at_ = Point::none;
  resident_bytes_ = groups_ = heap_blocks_ = querying_hosts_ = 0;
  meetings_ = 1;
}

// Without a stale or early access, the order of running is one that the fences could have had.
bool Device::refines_after(const Trace& failure) {
  const bool may_be_due_to_it = !failure.reorderings.empty() ||
                                (has_fault(failure, Fault::Type::data_race) && !is_race_certain_);
  if (!has_weakened_a_fence_ || !may_be_due_to_it) return false;
  lessons_.drop_fresh();
  lessons_.note(Kind::orders_fences);
  note(
      "A failure was possible unless fences such as __threadfence() have one order, which they do. "
      "So each of those was a step.");
  return lessons_.learn();
}

std::set<std::string> Device::notes() const {
  auto all = notes_;
  all.insert("What ran is the compiler's PTX. Only a GPU can show what ptxas makes of it.");
  if (is_in_lock_step_) {
    all.insert(
        "Lanes met again at each branch's immediate post-dominator in the PTX, and ptxas may still "
        "move code. Of the sides of a branch, always the earlier ran first, or always the later.");
  }
  return all;
}

void Device::note(std::string text, bool leaves_something_out) {
  notes_.insert(std::move(text));
  has_left_something_out_ = has_left_something_out_ || leaves_something_out;
}

void Device::keep_going(const Deadline& deadline) {
  if (deadline.passed()) {
    was_cut_short_ = true;
    running_->depart(Departure::impossible);
  }
  if (memory.bytes_of_shadows + resident_bytes_ + periods_.size() * sizeof(Period) <= most_bytes_)
    return;
  runtime.halt(*running_, {Fault::Type::limit,
                           "The kernels' memory and registers need more room than there is to "
                           "check them in (--memory)",
                           running_->tick()});
}

std::uint32_t Device::begin_period(std::uint32_t task, std::uint32_t block) {
  if (periods_.size() == Record::most_periods) {
    runtime.halt(*running_,
                 {Fault::Type::limit,
                  fmt::format("The kernels passed more than the limit of {} barriers and fences",
                              grouped(Record::most_periods)),
                  running_->tick()});
  }
  periods_.push_back({task, block, running_->tick()});
  return static_cast<std::uint32_t>(periods_.size() - 1);
}

native::StackId Device::stack_of(const Lane& lane, const ptx::Instruction& at) {
  native::StackId stack = 0;
  const auto frames = lane.frames();
  for (std::size_t n = 0; n < frames.size(); ++n) {
    const ptx::Function& function = *frames[n].function;
    const ptx::Instruction& here = n + 1 < frames.size() ? *frames[n + 1].call : at;
    stack = runtime.stacks().with(stack, &here,
                                  [&] { return function.module.frames_at(function, here); });
  }
  return stack;
}

std::uint32_t Device::site_for(native::StackId stack, std::uint32_t size) {
  const auto [entry, is_new] =
      site_numbers_.try_emplace({stack, size}, static_cast<std::uint32_t>(sites_.size()));
  if (!is_new) return entry->second;
  if (sites_.size() == Record::most_sites) throw std::bad_alloc{};
  const auto waits = [](const SourceFrame& frame) {
    const std::string& path = frame.at.file.native();
    return path.find("/cuda/std/") != std::string::npos &&
           (frame.function.find("poll") != std::string::npos ||
            frame.function.find("atomic_wait") != std::string::npos);
  };
  sites_.push_back({.stack = stack,
                    .size = size,
                    .is_a_poll = std::ranges::any_of(runtime.stacks()[stack].frames, waits)});
  return entry->second;
}

std::uint32_t Device::find_site(const Lane& lane, const ptx::Instruction& at) {
  const auto site = site_for(stack_of(lane, at), at.size);
  sites_[site].action = at.action;
  sites_[site].changeable = at.changeable;
  if (!is_plain(at.action)) lines.note(at.changeable);
  sites_[site].is_cached = at.opcode.find(".nc") != std::string_view::npos;
  if (lane.frames().size() == 1) at.site = site;
  return site;
}

void Device::doubt(AccessSite& site, const char* what) {
  if (std::exchange(site.doubted_in, executions_) == executions_) return;
  auto text = fmt::format("A kernel {} ({}), so the value is undefined.", what,
                          describe(runtime.stacks()[site.stack].site));
  if (doubts_.find(text) == std::string::npos) doubts_ += text + '\n';
  note(std::move(text));
}

Agent& Device::agent_of(ActorPort& port) {
  if (agents_.size() <= number(port.actor)) agents_.resize(number(port.actor) + 1);
  Agent& agent = agents_[number(port.actor)];
  agent.port = &port;
  return agent;
}

std::uint64_t Agent::hash() const {
  return lane->hash().add(lane->written, lane->meetings, lane->polls, lane->allocations).low;
}

bool Lane::access(const ptx::Instruction& instruction, ptx::Request& request) {
  return device.access(*this, instruction, request);
}
bool Lane::fence(const ptx::Instruction& instruction) {
  device.lines.note(instruction.changeable);
  return device.fence(*this, instruction);
}
bool Lane::meet(const ptx::Instruction& instruction) {
  device.lines.note(instruction.changeable);
  return device.meet(*this, instruction);
}
bool Lane::read(const ptx::Instruction& instruction, ptx::Special special) {
  return device.read(*this, instruction, special);
}
bool Lane::call_outside(const ptx::Instruction& instruction, const ptx::Call& call) {
  return device.call(*this, instruction, call);
}
bool Lane::pause_in_loop() { return device.pause_in_loop(*this); }
bool Lane::exit() { return device.exit(*this); }

bool Lane::fail(const ptx::Instruction& instruction, Trouble trouble) {
  using enum Fault::Type;
  switch (trouble) {
    case Trouble::trap: return device.fail(*this, crash, "came to a trap");
    case Trouble::bad_jump: return device.fail(*this, crash, "jumped to where there is no code");
    case Trouble::deep_calls:
      return device.fail(*this, limit, "went past the limit of 1,024 calls or 512 KiB of stack");
    case Trouble::unknown: break;
  }
  return device.fail(
      *this, limit,
      fmt::format("came to `{}`, which heddle cannot follow", abridged(instruction.opcode)));
}

}  // namespace heddle::cuda
