#include "stress/backends/common/actor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "core/settings.hpp"
#include "runtime/conditions.hpp"
#include "runtime/groups.hpp"
#include "stress/backends/common/processor.hpp"

namespace heddle::common {
namespace {

using detail::Access;
using detail::Bits;
using std::chrono::milliseconds;
using std::chrono::nanoseconds;
using Code = Watchdog::Code;

constexpr std::uint64_t most_recorded_steps = 65'536;
constexpr std::uint64_t steps_between_looks = 256;

milliseconds duration_of(const Settings& settings, const char* name) {
  constexpr std::uint64_t day = 86'400'000;
  return milliseconds{setting_in_range(settings, name, 1, day)};
}

journal::Bytes bytes_in(const Bits& bits, std::size_t size) {
  return std::as_bytes(std::span{&bits, 1}).first(size);
}

}  // namespace

std::vector<Parameter> actor_parameters() {
  return {{"patience-ms", "20", "How long a spin lasts at first. It is rerun with 100 times that."},
          {"hang-ms", "5000", "How long an operation may run, outside spins, before it has hung."},
          {"start-ms", "120000", "How long the workers may take to start."}};
}

TimeLimits time_limits(const Settings& settings) {
  return {duration_of(settings, "patience-ms"), duration_of(settings, "hang-ms"),
          duration_of(settings, "start-ms")};
}

void HostActor::Effort::add(Time time, nanoseconds longest_gap) {
  if (since == Time{}) since = last = time;
  spent += std::min(nanoseconds{number(time) - number(std::exchange(last, time))}, longest_gap);
}

HostActor::HostActor(const detail::Definition& protocol, const Settings& settings, Fabric& fabric,
                     Recorder& recorder)
    : protocol_{protocol},
      fabric_{fabric},
      recorder_{recorder},
      limits_{time_limits(settings)},
      watchdog_{recorder, limits_.hang, protocol.route == Route::native} {
  allow_short_sleeps();
}

void HostActor::begin_round(const BatchRequest& request, std::uint64_t round,
                            const Instance& instance, std::byte* memory) {
  const auto self = fabric_.self();
  const auto seed = request.seed_of(round);
  bind(instance, protocol_.route, Actor{self},
       static_cast<std::uint32_t>(request.scenario_of(round).actors.size()));
  memory_ = memory;
  patience_ = limits_.patience * request.numbers.patience;
  delays_ = request.numbers.delays ? Delays{request.delay_pattern_of(round), seed, self} : Delays{};
  holds_back_ = request.holds_back(round);
  held_.begin_round(derive(seed + 1, self));
  choices_ = Random{derive(~seed, self)};
  records_steps_ = request.numbers.steps;
  recorded_steps_ = 0;
  spins_.clear();
  if (auto* attendance = fabric_.attendance()) attendance[self] = {};
  draw_crash(seed);
}

bool HostActor::run(std::span<const Invocation> script, Phase phase) {
  phase_ = phase;
  has_crashed_ = false;
  volatile bool finished = false;
  // An exception would end the worker if an operation were noexcept.
  if (setjmp(abandon_) == 0) {
    make_all(script);
    finished = true;
  }
  watchdog_.enter(Code::harness);
  if (auto* attendance = fabric_.attendance();
      attendance != nullptr && finished && phase == Phase::during) {
    detail::Rendezvous<HostMemory>::finish(attendance[number(actor)]);
  }
  return finished || has_crashed_;
}

void HostActor::complete_leftovers() {
  if (has_left_accesses()) complete({.action = Action::flush_all});
  watchdog_.enter(Code::harness);
}

// All actors draw the same ones. One may be drawn twice, or end before its crash is due.
void HostActor::draw_crash(std::uint64_t round_seed) {
  Random shared{derive(round_seed, crash_flags)};
  is_to_crash_ = false;
  for (auto left = instance().crashes; left > 0; --left) {
    is_to_crash_ = shared.below(actors) == number(actor) || is_to_crash_;
  }
}

// Only the actor stops, and not its process. So its accesses land, and then it tells the others.
void HostActor::crash_if_due() {
  constexpr std::uint32_t steps_to_a_crash = 10;
  if (!is_to_crash_ || phase_ != Phase::during || choices_.below(steps_to_a_crash) != 0) return;
  complete({.action = Action::flush_all});
  watchdog_.enter(Code::protocol);
  mark(crash_mark, 0);
  update_crashes(Word{1} << number(actor));
  watchdog_.enter(Code::harness);
  recorder_.add(Crashed{});
  epochs = {};
  has_crashed_ = true;
  std::longjmp(abandon_, 1);
}

// Adds to a word of the first rank that has a bit for each actor, and gives what it held.
Word HostActor::update_crashes(Word bits) {
  const Access add{.action = Action::add,
                   .route = Route::remote,
                   .size = sizeof(Word),
                   .address = {crash_flags},
                   .operand = {bits}};
  struct alignas(Transfer) {
    Transfer transfer;
    Word found = 0;
  } own{{.access = add}};
  watchdog_.enter(Code::library);
  fabric_.start(own.transfer);
  fabric_.complete(
      {.action = Action::wait, .route = Route::remote, .operand = {own.transfer.ticket.serial}});
  return own.found;
}

Bits HostActor::meet_group(const Access& access) {
  if (phase_ != Phase::during) return {detail::share_of(access, 0, access.operand.low)};
  spin(detail::SpinEvent::enter, access.site);
  const auto meeting = detail::Rendezvous<HostMemory>::meet(
      access, actor, detail::group_for(access.action, actor, actors, grid), fabric_.attendance(),
      [&] { spin(detail::SpinEvent::retry, access.site); });
  spin(detail::SpinEvent::leave, access.site);
  if (meeting.outcome != detail::Meeting::Outcome::met)
    stop(Fault::Type::mismatch, why_unmet(access.action, meeting), access.site);
  return {meeting.result};
}

void HostActor::make_all(std::span<const Invocation> script) {
  for (const Invocation& call : script) {
    steps_ = 0;
    effort_ = {};
    if (phase_ == Phase::during && delays_.is_due(0)) delays_.pause(fabric_);
    recorder_.add(Called{now()});
    hold_back_loads();
    watchdog_.enter(Code::protocol);
    const Reply reply = invoke(protocol_.methods[call.method], call);
    watchdog_.enter(Code::harness);
    recorder_.add(Returned{now(), reply}, std::as_bytes(items_of(reply)));
  }
}

Bits HostActor::perform(const Access& access) {
  validate(access);
  check_buffers();
  crash_if_due();
  const auto step =
      begin_step(access, bytes_in(access.operand, only_writes(access.action) ? access.size : 0));
  const Bits found = take(access);
  watchdog_.enter(Code::protocol);
  const auto size = touches_memory(access.action) ? access.size : sizeof(Word);
  end_step(step, bytes_in(found, has_result(access.action) ? size : 0));
  return found;
}

Bits HostActor::take(const Access& access) {
  if (touches_memory(access.action)) return fabric_.touch(access, memory_ + access.address.offset);
  watchdog_.enter(Code::library);
  if (access.action == Action::choose) return {choices_.below(access.operand.low)};
  if (is_of_a_group(access.action)) {
    return meet_group(access);
  }
  if (access.action == Action::has_crashed) {
    return {instance().crashes > 0 ? (update_crashes(0) >> access.operand.low) & 1U : 0};
  }
  if (access.action == Action::fence) {
    fence_directly(access.order);
    if (protocol_.route == Route::remote) fabric_.synchronize();
  } else if (access.route == Route::remote) {
    complete(access);
  } else if (access.action == Action::barrier && phase_ == Phase::during) {
    // An actor that a fault has stopped did not come here, so no run goes on from this barrier.
    if ((fabric_.meet(at_barrier) & has_stopped) != 0) std::longjmp(abandon_, 1);
  }
  return {};
}

detail::Ticket HostActor::start(const Access& access, const void* source) {
  check_buffers();
  crash_if_due();
  Transfer& transfer = open(access, source);
  transfer.tag = begin_step(transfer.access, transfer.data());
  watchdog_.enter(Code::library);
  holds_back_ ? held_.add(transfer) : fabric_.start(transfer);
  watchdog_.enter(Code::protocol);
  return transfer.ticket;
}

void HostActor::complete(const Access& wait) {
  watchdog_.enter(Code::library);
  held_.issue_for(wait, delays_);
  fabric_.complete(wait);
  transfers().complete(wait, [&](Transfer& done) {
    end_step(done.tag, has_result(done.access.action) ? done.data() : journal::Bytes{});
  });
}

void HostActor::spin(detail::SpinEvent event, Site site) {
  if (event == detail::SpinEvent::branch || event == detail::SpinEvent::rejoin) return;
  track(event);
  if (event == detail::SpinEvent::enter) return spins_.push_back({{}, steps_});
  if (event == detail::SpinEvent::leave) return spins_.pop_back();

  Spin& current = spins_.back();
  steps_ = current.steps_before;
  current.effort.add(now(), milliseconds{1});
  if (current.effort.spent > patience_) {
    stop(Fault::Type::gave_up, fmt::format("gave up waiting after {} ms", patience_.count()), site);
  }
  watchdog_.enter(Code::library);
  fabric_.relax();
  watchdog_.enter(Code::protocol);
}

void HostActor::mark(const char* name, std::int64_t value) {
  watchdog_.aside([&] {
    const auto text = recorder_.intern(name);
    recorder_.add(Marked{now(), value, text});
  });
  hold_back_loads();
}

std::uint64_t HostActor::begin_step(const Access& access, journal::Bytes written) {
  if (++steps_ % steps_between_looks == 0) suspect_livelock(access.site);
  if (phase_ == Phase::during && delays_.is_due(access.site.line)) {
    watchdog_.enter(Code::library);
    delays_.pause(fabric_);
    watchdog_.enter(Code::protocol);
  }
  if (!records_steps_) return unrecorded;
  if (recorded_steps_ == most_recorded_steps) {
    records_steps_ = false;
    watchdog_.aside([&] { recorder_.add(StepsCut{}); });
    return unrecorded;
  }
  const bool is_wide = only_writes(access.action) && access.size > sizeof(Word);
  watchdog_.aside([&] {
    const auto file = recorder_.intern(access.site.file);
    recorder_.add(StepBegan{now(), access, file}, is_wide ? written : journal::Bytes{});
  });
  return recorded_steps_++;
}

void HostActor::end_step(std::uint64_t step, journal::Bytes fetched) {
  if (step != unrecorded) watchdog_.aside([&] { recorder_.add(StepEnded{now(), step}, fetched); });
}

// An operation that only walks a large memory on a slow network has not hung.
void HostActor::suspect_livelock(Site site) {
  effort_.add(now(), milliseconds{100});
  if (effort_.spent > limits_.hang && steps_ > std::uint64_t{2} * layout().size()) {
    stop(Fault::Type::hang,
         fmt::format("took {} without returning (--set hang-ms)", counted(steps_, "step")), site);
  }
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): it is freed here, before the jump.
void HostActor::record_fault(Fault::Type type, std::string message, Site site) {
  const auto file = recorder_.intern(site.file);
  const Time since = spins_.empty() ? Time{} : spins_.back().effort.since;
  recorder_.add(Faulted{now(), since, type, file, site.line}, bytes_of(message));
}

void HostActor::stop(Fault::Type type, std::string&& message, Site site) {
  watchdog_.enter(Code::harness);
  record_fault(type, std::move(message), site);
  std::longjmp(abandon_, 1);
}

}  // namespace heddle::common
