// The part of the runtime that says what went wrong, and names the memory for a report.
#include <fmt/format.h>

#include <bit>

#include "base/text.hpp"
#include "core/names.hpp"
#include "core/race_text.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

// A block may get its type only once a pointer to it is in memory.
constexpr std::uint32_t most_namings = 4;
// A thread that has made this many since its last step is taken to be at work.
constexpr std::uint64_t accesses_of_long_work = 100'000;

}  // namespace

native::Name Runtime::name_of(Word address, Word size) {
  if (!describes_) return {fmt::format("{:#x}", address)};
  std::vector<native::Thread*> all;
  all.reserve(threads_.size());
  for (const auto& one : threads_) all.push_back(one.get());
  if (!names_) names_.emplace(image_, stacks_);
  return names_->of(address, size, all);
}

// What one of its `values` points to gets a name too.
void Runtime::name(Address location, Word address, std::uint32_t size,
                   std::optional<detail::Format> format, std::initializer_list<Word> values) {
  Layout& layout = *locations_->layout();
  for (const Word value : values) {
    if (size != sizeof(Word) || !native::areas.contains(value)) continue;
    format = detail::Format::address;
    if (const auto target = locations_->at(value, 0).offset; namings_[target]++ < most_namings) {
      layout.rename(target, '&' + name_of(value, 0).text, {});
    }
  }
  const Word owner = Thread::owner_of(address);
  const bool is_on_a_stack = owner < threads_.size() && threads_[owner]->stack.contains(address);
  const auto before = namings_[location.offset]++;
  if (before >= most_namings && !(is_on_a_stack && std::has_single_bit(before))) return;
  if (!format && layout.locate(location.offset, size).format == detail::Format::address)
    format = detail::Format::address;
  const native::Name own = name_of(address, size);
  layout.rename(location.offset, own.text, format.value_or(own.format));
}

std::string Runtime::heading(Word thread, const std::string& rest) const {
  if (device_ != nullptr && thread == 0) return "The host" + rest;
  return fmt::format("{} {}{}",
                     prepare_             ? "Actor"
                     : device_ != nullptr ? "Host thread"
                                          : "Thread",
                     thread, rest);
}

std::string Runtime::origin_of(Word address) {
  const Word owner = Thread::owner_of(address);
  const auto* block = block_near(address);
  if (block == nullptr) return "";
  const auto name = name_of(block->bytes.begin, 0).text;
  return (block->is_freed
              ? stacks_.text(heading(number(block->freed_by), " freed " + name), block->freed_at)
              : "") +
         stacks_.text(heading(owner, " allocated " + name), block->allocated_at);
}

void Runtime::halt(ActorPort& port, Fault fault) const {
  if (device_ != nullptr && device_->has_a_lesson()) port.depart(Departure::impossible);
  if (is_debugged_) asm volatile("int3");
  port.trace().faults.push_back(std::move(fault));
  port.halt();
  std::abort();
}

void Runtime::fail(Thread& self, Fault::Type type, const std::string& message, StackId stack) {
  if (stack == 0) stack = stacks_.of(self);
  halt(*self.port, {.type = type,
                    .message = message,
                    .time = self.port->tick(),
                    .site = stacks_[stack].site,
                    .operations = {self.port->operation()},
                    .stacks = describes_ ? stacks_.text(heading(self.number, " is"), stack) : ""});
}

// A plain access was no step, and its value is not known.
std::uint32_t Runtime::step_for(Thread& self, Word word, const Touch& touch) {
  const Interval& interval = intervals_[touch.interval];
  if (interval.step) return *interval.step;
  const Word address = word + static_cast<Word>(std::countr_zero(touch.bytes));
  const auto size = static_cast<std::uint32_t>(std::popcount(touch.bytes));
  const bool is_free = touch.action == Action::free;
  const Address location = locations_->at(address, size, is_free ? Use::block : Use::memory);
  if (is_free) {
    const auto* block = block_near(address);
    locations_->layout()->rename(
        location.offset, name_of(block != nullptr ? block->bytes.begin : address, 0).text, {});
  } else if (describes_) {
    name(location, address, size, {}, {});
  }
  auto& steps = self.port->trace().steps;
  steps.push_back({.started = interval.time,
                   .ended = interval.time,
                   .operation = interval.operation,
                   .size = size,
                   .address = location,
                   .words = Value::null(),
                   .site = stacks_[stack_of(touch)].site,
                   .action = touch.action,
                   .scope = Scope::system});
  return static_cast<std::uint32_t>(steps.size() - 1);
}

void Runtime::report_race(Thread& self, const Conflict& conflict) {
  auto [word, earlier, later] = conflict;
  earlier.bytes = later.bytes &= earlier.bytes;
  for (const Touch& touch : {earlier, later}) note_racing(touch);
  const auto first = step_for(self, word, earlier);
  const auto second = step_for(self, word, later);
  const Trace& trace = self.port->trace();
  Fault race = race_between(trace, first, second, explain_race(trace, Scope::block, first, second),
                            self.port->tick());
  if (describes_) {
    for (const Touch& touch : {later, earlier}) {
      race.stacks += stacks_.text(heading(number(intervals_[touch.interval].begin.actor),
                                          fmt::format("'s {} is", heddle::name_of(touch.action))),
                                  stack_of(touch));
    }
    race.stacks += origin_of(word + static_cast<Word>(std::countr_zero(later.bytes)));
  }
  halt(*self.port, std::move(race));
}

void Runtime::report_bad_access(Thread& self, Word address, Word size, Action action) {
  const auto* block = block_near(address);
  std::string what;
  if (block != nullptr && block->is_freed &&
      (block->bytes.contains(address) || block->bytes.begin == address)) {
    what = fmt::format("{}, which thread {} had freed ({})", name_of(address, size).text,
                       number(block->freed_by), heddle::describe(stacks_[block->freed_at].site));
  } else if (action == Action::free) {
    what = name_of(address, 1).text + ", which is not the start of a block";
  } else if (block != nullptr) {
    what = fmt::format("{} at offset {} of {}, which has only {}", counted(size, "byte"),
                       static_cast<std::int64_t>(address - block->bytes.begin),
                       name_of(block->bytes.begin, 0).text, block->bytes.end - block->bytes.begin);
  } else {
    what = native::areas.contains(address) || address + size < address
               ? "where nothing is allocated"
               : "through a null pointer";
  }
  halt(*self.port,
       {.type = Fault::Type::invalid_access,
        .message = fmt::format("tried to {} {}", heddle::name_of(action), what),
        .time = self.port->tick(),
        .site = stack_of(self).site,
        .operations = {self.port->operation()},
        .stacks = !describes_ ? ""
                              : stacks_.text(heading(self.number, " is"), stacks_.of(self)) +
                                    origin_of(address)});
}

void Runtime::describe_wait(const Trace& trace, Fault& fault) {
  const Operation& waiting = trace.operations[fault.operations.front()];
  if (!fault.stacks.empty() || is_of_a_device(trace, waiting)) return;
  Thread& self = thread(number(waiting.actor));
  fault.stacks = stacks_.text(heading(self.number, " waits"), stacks_.of(self));
  const auto& [form, object, is_for_a_mutex] = self.wait;
  if (form == nullptr) return;
  fault.message = "waits for ever " + fmt::format(fmt::runtime(form), name_of(object, 1).text);
  if (!is_for_a_mutex) return;
  const auto holder = *reinterpret_cast<const std::uint32_t*>(object) - 1;
  fault.message += holder == self.number ? ", which it holds itself"
                                         : fmt::format(", which thread {} holds", holder);
}

void Runtime::interrupt() { was_in_own_code_ = std::exchange(hooks_.running, nullptr) != nullptr; }

// Only code that accesses no memory, and is the program's own, is taken to have hung.
void Runtime::explain(Actor actor, const void* instruction, Fault& fault) {
  Thread& self = thread(number(actor));
  const std::string* unseen = traps_.before(instruction);
  if (was_in_own_code_)
    self.caller = static_cast<const std::byte*>(instruction) + (unseen == nullptr ? 1 : 0);
  if (unseen != nullptr) {
    fault.type = Fault::Type::unsupported;
    fault.message = fmt::format(
        "came to the instruction `{}`, in inline assembly or in code that was not instrumented, "
        "which heddle cannot follow",
        *unseen);
  } else if (fault.type == Fault::Type::hang && (image_.with_code_at(instruction) == nullptr ||
                                                 self.plain_accesses > accesses_of_long_work)) {
    fault.type = Fault::Type::limit;
    fault.message =
        "was still at work, or inside a library, long after its last step (--set hang-ms)";
  }
  fault.site = stack_of(self).site;
  if (describes_) fault.stacks = stacks_.text(heading(self.number, " is"), stacks_.of(self));
}

}  // namespace heddle::threads
