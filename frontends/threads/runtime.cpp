#include "frontends/threads/runtime.hpp"

#include <fmt/format.h>

#include <sstream>

#include "base/text.hpp"
#include "core/settings.hpp"
#include "frontends/threads/parameters.hpp"

namespace heddle::threads {
namespace {

constexpr const char* lessons_fact = "learned";
constexpr Word start_of_time = Word{1'700'000'000} * 1'000'000'000;

std::istringstream fact_in(const Origin& origin, const char* name) {
  return std::istringstream{origin.facts.contains(name) ? origin.facts.at(name) : ""};
}

}  // namespace

// The first thread comes before the copy, since libc tells the program that it has several.
Runtime::Runtime(native::Hooks& hooks, native::Image image, const Origin& origin, bool is_debugged)
    : hooks_{hooks},
      image_{std::move(image)},
      is_sequentially_consistent_{origin.machine == "sc"},
      has_spurious_events_{origin.settings.text("spurious") == "on"},
      takes_volatile_as_atomic_{origin.settings.text("volatile") == "relaxed"},
      records_calls_{origin.kind == TraceKind::program && !origin.spec.empty()},
      is_debugged_{is_debugged},
      most_timeouts_{setting_in_range(origin.settings, "max-tries", 0, 100'000)},
      overrides_{origin.overrides} {
  auto lines = fact_in(origin, ignored_races_fact);
  for (std::string line; std::getline(lines, line);) ignored_lines_[line] = false;
  auto lessons = fact_in(origin, lessons_fact);
  for (std::uint64_t lesson = 0, place = 0; lessons >> lesson >> place;) {
    new_lessons_.emplace(static_cast<Lesson>(lesson), place);
  }
  learn();
  only_ = this;
  hooks_.serve = serve;
  if (!is_debugged) traps_.plant(image_);
  thread(0);
  image_.save();
}

void Runtime::use(Locations& locations, std::function<void()> prepare) {
  locations_ = &locations;
  prepare_ = std::move(prepare);
}

void Runtime::describe(bool is_on, const native::KeptOutput* output) {
  describes_ = is_on;
  output_ = output;
}

Thread& Runtime::thread(std::uint32_t number) {
  while (threads_.size() <= number) {
    threads_.push_back(
        std::make_unique<Thread>(static_cast<std::uint32_t>(threads_.size()), image_));
  }
  return *threads_[number];
}

void Runtime::begin_execution() {
  for (const auto& [file, close] : std::exchange(files_, {})) close(file);
  image_.restore();
  for (const auto& one : threads_) one->forget_execution();
  is_alone_ = !prepare_;
  shadow_.clear();
  intervals_.resize(1);
  written_.clear();
  suspects_.clear();
  memory_hash_ = 0;
  exit_handlers_.clear();
  key_destructors_.clear();
  new_lessons_.clear();
  names_.reset();
  namings_.clear();
  if (output_ != nullptr) static_cast<void>(output_->take());
  if (device_ != nullptr) device_->begin_execution();
  if (prepare_) prepare_();
}

void Runtime::allocate_within(const std::function<void()>& work) {
  constexpr std::size_t stack_size = std::size_t{256} << 10U;
  preparing_stack_.resize(stack_size);
  current_ = &thread(0);
  current_->context.runtime_stack = preparing_stack_.data() + stack_size;
  hooks_.allocating = &current_->context;
  try {
    work();
  } catch (...) {
    hooks_.allocating = nullptr;
    throw;
  }
  hooks_.allocating = nullptr;
}

void Runtime::run(ActorPort& port, std::optional<Callback> start) {
  if (number(port.actor) >= native::most_threads) throw Error{"a program has at most 256 threads"};
  Thread& self = thread(number(port.actor));
  self.port = &port;
  self.interval = 0;
  port.own_state = &self;
  if (start) {
    self.start = *start;
    self.clock = std::max(self.clock, start_of_time);
  }
  self.is_started = true;
  if (!prepare_) begin_operation(self, thread_bodies[start ? 0 : 1]);
  resume(self);
  self.enter(hooks_, self.start.function, self.start.argument);
}

void Runtime::run_spawned(ActorPort& port, Word argument) {
  (argument & device_key) != 0 ? device_->run(port, argument) : run(port, std::nullopt);
}

void Runtime::resume(Thread& self) {
  current_ = &self;
  if (thread_pointer_ != self.handle()) native::set_thread_pointer(thread_pointer_ = self.handle());
}

void Runtime::leave(Trace& trace) {
  native::set_thread_pointer(thread_pointer_ = own_thread_pointer_);
  if (device_ != nullptr) device_->leave(trace);
  if (!describes_ || trace.faults.empty()) return;
  for (Fault& fault : trace.faults) {
    if (fault.type == Fault::Type::blocked) describe_wait(trace, fault);
  }
  if (output_ != nullptr) trace.faults.front().output = output_->take();
}

// A thread that has not come back to its compare-and-swap is taken not to retry it.
bool Runtime::learn() {
  for (const auto& one : threads_) {
    if (const auto probe = std::exchange(one->probe, std::nullopt))
      new_lessons_.emplace(Lesson::swap_is_not_retried, probe->place);
  }
  const auto known = lessons_.size();
  for (const auto& lesson : new_lessons_) {
    has_plain_steps_ = has_plain_steps_ || lesson.first == Lesson::is_a_step;
    lessons_.insert(lesson);
  }
  new_lessons_.clear();
  return (device_ != nullptr && device_->learn()) || lessons_.size() > known;
}

Facts Runtime::learned() const {
  std::string text;
  for (const auto& [lesson, place] : lessons_)
    text += fmt::format("{} {} ", static_cast<int>(lesson), place);
  Facts facts = text.empty() ? Facts{} : Facts{{lessons_fact, text}};
  if (device_ != nullptr) device_->add_learned_to(facts);
  return facts;
}

std::set<std::string> Runtime::notes() const {
  auto notes = left_out_;
  traps_.add_notes_to(notes);
  auto unseen = image_.uninstrumented();
  unseen.insert(unseen.begin(), "the compiled parts of the C and C++ libraries");
  notes.insert(fmt::format("Not instrumented, so not checked: {}.", listed(unseen, "and")));
  for (const auto& [line, was_met] : ignored_lines_) {
    notes.insert(was_met
                     ? fmt::format("Races at {} were passed over (--ignore-race). Their accesses "
                                   "were taken as relaxed atomics.",
                                   line)
                     : fmt::format("No race was met at {} (--ignore-race).", line));
  }
  if (has_freed_ && has_swapped_a_pointer_) {
    notes.insert(
        "No freed address was allocated again, so an ABA problem that needs that is not ruled "
        "out.");
  }
  if (has_bounded_spurious_events_) {
    notes.insert(
        has_spurious_events_
            ? "Each thread had at most one spurious wake-up, and one spurious failure of a "
              "weak compare-and-swap that it does not simply try again."
            : "No wake-up or failure of a weak compare-and-swap was spurious (spurious=off).");
  }
  return notes;
}

}  // namespace heddle::threads
