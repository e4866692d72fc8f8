// How an execution begins, goes on and ends.
#include "frontends/mpi/standin/simulation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "base/text.hpp"
#include "core/mpi/stored.hpp"
#include "core/settings.hpp"
#include "frontends/mpi/standin/entries.hpp"

namespace heddle::mpi::standin {
namespace {

constexpr const char* lessons_fact = "learned";

Simulation* only = nullptr;

std::int32_t ranks_in(const Origin& origin) {
  const auto ranks = parse_integer<std::uint32_t>(origin.facts.at(ranks_fact)).value_or(0);
  if (ranks == 0 || ranks >= native::most_threads)
    throw Error{"a program is explored on 1 to 255 ranks"};
  return static_cast<std::int32_t>(ranks);
}

void on_refusal(const std::string& why) {
  const RankState& state = self().state;
  only->fail(
      state.expects_errors ? Fault::Type::limit : Fault::Type::crash,
      fmt::format(
          "made a call of {} that MPI refuses: {}{}", state.function, why,
          state.expects_errors ? ". heddle cannot explore what it does with the error" : ""));
}

}  // namespace

Simulation& simulation() { return *only; }

// A thread comes before the copy of the globals, since libc tells the program that it has several.
Simulation::Simulation(native::Hooks& hooks, const native::Image& image, native::Main main,
                       std::span<char*> arguments, const Origin& origin)
    : library{on_refusal},
      shared_memory{static_cast<std::uint32_t>(ranks_in(origin)), image},
      globals{take_over_calls(image), ranks_in(origin)},
      changed_calls{image, origin.overrides},
      hooks_{hooks},
      main_{main},
      constructors_{image.constructors()},
      arguments_{arguments.begin(), arguments.end()},
      most_failed_tests_{setting_in_range(origin.settings, "max-tries", 0, 100'000)},
      remarks_{remarks_for(origin)},
      guard_{
          std::chrono::milliseconds{setting_in_range(origin.settings, "hang-ms", 1, 1'000'000'000)},
          true} {
  only = this;
  hooks_.serve = serve;
  for (std::int32_t rank = 0; rank < ranks_in(origin); ++rank)
    ranks_.push_back(std::make_unique<Rank>(rank, image, places_));
  std::istringstream learned{origin.facts.contains(lessons_fact) ? origin.facts.at(lessons_fact)
                                                                 : ""};
  for (int lesson = 0, rank = 0; learned >> lesson >> rank;)
    lessons_.emplace(static_cast<Lesson>(lesson), rank);
  if (remarks_.notes_buffering) leave_out("MPI buffered every message (buffering=noted).");
  remarks_.note(
      "Only code that `heddle build` has compiled was checked for races and bad accesses. The "
      "ranks shared the global variables of other libraries.");
}

// It runs on the rank's own stack.
Word Simulation::run_main(Word rank) {
  auto& arguments = reinterpret_cast<Rank*>(rank)->arguments;
  const auto count = static_cast<int>(arguments.size() - 1);
  for (const native::Main constructor : only->constructors_)
    constructor(count, arguments.data(), environ);
  only->hooks_.exit(only->main_(count, arguments.data(), environ));
  return 0;
}

void Simulation::begin_execution() {
  helpers_.clear();
  library.end_execution();
  globals.reset();
  shared_memory.heap.clear();
  history.begin_execution(keeps_history);
  judge_.emplace(Circumstances{.ranks = size(), .has_landings = true}, remarks_);
  std::vector<int> all(ranks_.size());
  std::iota(all.begin(), all.end(), 0);
  world_ = std::make_shared<Communicator>(std::move(all));
  fault_.reset();
  time_ = 0;
  running_ = nullptr;
  has_learned_ = is_covered_ = false;
  for (const auto& rank : ranks_) {
    rank->begin_execution();
    rank->words = arguments_;
    rank->arguments.clear();
    for (auto& word : rank->words) rank->arguments.push_back(word.data());
    rank->arguments.push_back(nullptr);
    rank->fiber.restart(
        [](void* own) {
          static_cast<Rank*>(own)->thread.enter(only->hooks_, reinterpret_cast<Word>(run_main),
                                                reinterpret_cast<Word>(own));
        },
        rank.get());
  }
}

// The rank that ran last goes first, since its globals are resident.
Rank* Simulation::runnable() const {
  const auto can_run = [](const Rank& rank) {
    const Wait* wait = rank.state.wait;
    return !rank.state.has_ended && (wait == nullptr || wait->has_given_up || wait->until());
  };
  if (running_ != nullptr && can_run(*running_)) return running_;
  const auto found = std::ranges::find_if(ranks_, [&](const auto& one) { return can_run(*one); });
  return found == ranks_.end() ? nullptr : found->get();
}

std::span<const Mover> Simulation::enabled() {
  enabled_.clear();
  if (is_over()) return {};
  if (const Rank* rank = runnable()) return {&enabled_.emplace_back(Mover{rank->thread.number}), 1};
  for (const auto& helper : helpers_) {
    if (helper->is_enabled())
      enabled_.push_back(
          {static_cast<std::uint32_t>(helper->call.rank), helper->number, helper->is_owed()});
  }
  if (std::ranges::any_of(enabled_, &Mover::is_owed)) return enabled_;
  if (give_up_a_test()) return enabled();
  report_hang();
  return {};
}

void Simulation::move(Mover mover, Turn& turn) {
  turn_ = &turn;
  if (turn.number() == 0) buffers_ = remarks_.notes_buffering || turn.pick(2) == 0;
  if (mover.helper == 0) {
    resume(rank(static_cast<std::int32_t>(mover.actor)));
  } else {
    const auto found = std::ranges::find_if(helpers_, [&](const auto& one) {
      return one->number == mover.helper &&
             one->call.rank == static_cast<std::int32_t>(mover.actor);
    });
    const auto helper = std::move(*found);
    helpers_.erase(found);
    turn.follow(helper->started);
    helper->moved = turn.number();
    helper->move();
  }
  wake_sleepers();
}

void Simulation::resume(Rank& rank) {
  if (const auto last = std::exchange(rank.state.last_move, turn_->number())) turn_->follow(*last);
  if (running_ != &rank) {
    if (running_ != nullptr) running_->state.libc.save();
    running_ = &rank;
    globals.make_resident(rank.number);
    rank.state.libc.restore();
    native::set_thread_pointer(rank.thread.handle());
  }
  guard_.enter(this);
  scheduler_.switch_to(rank.fiber);
  guard_.enter(nullptr);
}

void Simulation::suspend() { running_->fiber.switch_to(scheduler_); }

void Simulation::check() {
  guard_.enter(this);
  if (is_over()) suspend();
}

void Simulation::end_execution(bool is_whole) {
  for (const auto& rank : ranks_) {
    if (rank->is_open() && !has_learned_) rank->flush(rank->recording);
  }
  const bool has_hung = fault_ && fault_->type == Fault::Type::blocked;
  if (!has_learned_) judge_->finish(is_whole && !is_covered_ && (has_hung || !has_failed()));
  native::set_thread_pointer(own_thread_pointer_);
}

std::size_t Simulation::take(std::int32_t rank, const Event& event) {
  judge_->take(rank, event);
  const Call* call = std::get_if<Call>(&event);
  has_seen_a_call_ = has_seen_a_call_ || call != nullptr;
  return call == nullptr ? 0 : history.add(*call);
}

void Simulation::leave_out(std::string_view what) {
  has_left_something_out_ = true;
  remarks_.note(what);
}

void Simulation::learn(Lesson lesson, std::int32_t rank) {
  if (!lessons_.emplace(lesson, rank).second) return;
  has_learned_ = true;
  check();
}

void Simulation::fail(Fault::Type type, const std::string& what) {
  if (fault_ || running_ == nullptr) return;
  const auto place = running_->place();
  fault_ = {
      type,
      fmt::format("Rank {} {}{}", running_->number, what, place.empty() ? "" : " (" + place + ')'),
      Time{time_}};
}

void Simulation::refuse(const std::string& why) {
  on_refusal(why);
  suspend();
  std::abort();
}

void Simulation::lack(const std::string& what) {
  fail(Fault::Type::limit, fmt::format("called {}, which heddle cannot explore", what));
  suspend();
  std::abort();
}

void Simulation::exit(int status) {
  if (status != 0) fail(Fault::Type::crash, fmt::format("exited with status {}", status));
  if (running_->is_open()) fail(Fault::Type::crash, "ended without MPI_Finalize");
  running_->state.has_ended = true;
  suspend();
  std::abort();
}

void Simulation::die(Fault::Type type, const char* what, const void* instruction) {
  Rank& rank = *running_;
  const auto* module = rank.module_at(calls::address_of(instruction));
  if (module != nullptr && module->kind == calls::LoadedModule::Kind::instrumented)
    rank.thread.caller = static_cast<const std::byte*>(instruction) + 1;
  const bool is_at_work = type == Fault::Type::hang;
  fail(is_at_work ? Fault::Type::limit : type,
       is_at_work ? "was still at work long after its last call of MPI (--set hang-ms)" : what);
  suspend();
  std::abort();
}

Trace Simulation::trace(Origin origin) const {
  constexpr std::ptrdiff_t most_calls = 2000;
  std::string learned;
  for (const auto& [lesson, rank] : lessons_)
    learned += fmt::format("{} {} ", static_cast<int>(lesson), rank);
  if (!learned.empty()) origin.facts[lessons_fact] = learned;
  Trace trace{.origin = std::make_shared<const Origin>(std::move(origin)),
              .ranks = std::vector<RankHost>(ranks_.size())};
  if (fault_) trace.faults.push_back(*fault_);
  const auto& all = history.calls();
  std::vector<Call> calls{all.end() - std::min(std::ssize(all), most_calls), all.end()};
  for (const auto& rank : ranks_) {
    if (rank->state.call.form) calls.push_back(rank->state.call);
  }
  auto breach = judge_->breach();
  if (breach) {
    history.explain(*breach);
    // The execution was cut short, so a call that had not returned was not stuck.
    for (auto* some : {&calls, &breach->calls}) {
      for (Call& call : *some) call.returned = std::max(call.returned, call.time);
    }
  }
  store(trace, std::move(calls), breach, [&](const Call& call) { return history.remark_on(call); });
  return trace;
}

}  // namespace heddle::mpi::standin
