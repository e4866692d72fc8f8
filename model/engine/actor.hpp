// An actor on a machine: it runs its operations on a fiber, and pauses before each transition.
//
// A transition takes one step and runs on to just before the next. An operation is called in the
// transition of its first step and returns in that of its last. Those are the tightest timestamps
// that hardware could give, and wider ones would only make more orders linearizable.
#pragma once

#include "core/overrides.hpp"
#include "model/engine/execution.hpp"
#include "model/engine/reductions.hpp"
#include "model/machines/machine.hpp"
#include "runtime/actor_port.hpp"
#include "runtime/address_space.hpp"
#include "runtime/fiber.hpp"
#include "runtime/guard.hpp"

namespace heddle::model {

class ModelActor;

// It stands for the parent of each thread of a device.
constexpr Actor device_parent{most_actors};

// Whoever says what happens next. Actors ask it on their own fibers and hand over to each other
// directly: that takes fewer switches, and keeps the processor's prediction of returns right.
class Scheduler {
 public:
  // Ends the event that is being made, and begins the next one of an actor. Gives what is to run.
  virtual Context& next() = 0;
  // The actor that `parent` spawns as its `nth`, or null if there would be too many.
  virtual ModelActor* child_of(Actor parent, Word nth, const ModelActor* twin) = 0;
  virtual void leave_guard() = 0;
  // Null unless that actor has been spawned in this execution.
  virtual const ModelActor* spawned(Actor actor) = 0;

 protected:
  ~Scheduler() = default;
};

// What the actors of an engine share.
struct ActorContext {
  const Program& program;
  Execution& execution;
  Machine& machine;
  Scheduler& scheduler;
  const Claims& claims;
  std::uint64_t step_limit = 0;
  std::uint64_t most_tries = 0;  // Of a `CountingSpin`, before it may sleep.
  // Whether a loop that nobody declared is found at its first try, which costs time at each read.
  bool looks_hard_for_spins = false;
  bool has_seen_a_spin_carry = false;
  Reductions reductions{};
  AddressSpace address_space{};
  // Of a protocol. Any other front end changes its lines before they become steps.
  OverrideCache overrides{
      program.origin()->kind == TraceKind::protocol ? program.origin()->overrides : nullptr};

  // These are about one execution.
  std::uint64_t steps = 0;
  bool is_halted = false;   // A fault has ended it.
  bool has_exited = false;  // An actor has ended the program. The others may yet have run.
  // A sampler mostly takes it on trust that `spin_until` carries only what it declares.
  bool trusts_spins = false;
  bool may_cycle = false;
  std::optional<Site> preparing_store{};        // It alone kept a try from being dropped.
  std::optional<CountingSpin> counting_spin{};  // It ran into the step limit.
};

class ModelActor final : public ActorPort, public Guarded {
  enum class State : std::uint8_t {
    waiting,
    behind_twin,
    at_barrier,
    in_group,
    at_loop_end,
    joining,
    parked,
    ready,
    finished,
    stopped
  };

  // All of its own that a transition can change.
  struct Status {
    State state = State::finished;
    bool has_called = false;   // In this phase.
    bool has_stepped = false;  // In this transition.
    bool has_stepped_since_call = false;
    bool is_at_branch_end = false;  // If it waits for its warp. Otherwise it has left a spin.
    bool may_give_up = false;       // It sleeps only because its tries are bounded.
    EventId last_event = no_event;
    std::uint32_t operation = 0;
    std::uint32_t calls = 0;
    std::uint32_t steps = 0;  // Of this operation.
    std::uint32_t marks = 0;  // Those that a claim can see.
    const detail::Access* wait = nullptr;
    Site site{};  // Where it waits.
    Site retried{};
    std::optional<std::uint64_t> first_read_from{};  // For `FailingReads`.

    // An actor is deterministic, so all that it has seen stands for its state. A failed try is
    // taken out of that, and counted as a lap unless the actor slept.
    Hash history{};
    std::uint32_t laps = 0;
    Hash results{};  // What the claims can see of its past.
  };

 public:
  explicit ModelActor(ActorContext& context)
      : context_{context},
        execution_{context.execution},
        is_self_contained_{context.program.is_self_contained()} {}

  void begin_execution(Actor self, std::uint32_t count);
  // If it has a twin, it takes its first step after that one has.
  void begin_phase(Phase phase, std::span<const Invocation> script, const ModelActor* twin);

  [[nodiscard]] bool is_enabled() const {
    const bool is_awake = !spins_->sleep.is_blocked();
    return is_ready() && is_awake;
  }
  [[nodiscard]] bool is_plainly_ready() const {
    return now_.state == State::ready && !spins_->sleep.is_blocked();
  }
  [[nodiscard]] bool waits_for_others() const { return now_.state < State::ready; }
  // A schedule that was recorded may also move one that only a reduction holds back.
  [[nodiscard]] bool can_move() const { return is_ready() || now_.state == State::behind_twin; }
  [[nodiscard]] bool has_started() const { return now_.last_event != no_event; }
  [[nodiscard]] bool was_spawned() const { return spawned_in_ != no_event; }
  [[nodiscard]] bool is_live() const { return now_.state <= State::ready; }
  [[nodiscard]] bool has_finished() const { return now_.state == State::finished; }
  [[nodiscard]] bool has_stopped() const { return now_.state == State::stopped; }
  [[nodiscard]] bool waits_for_its_warp() const { return now_.state == State::at_loop_end; }

  [[nodiscard]] bool is_joining() const { return now_.state == State::joining; }
  [[nodiscard]] bool is_parked() const { return now_.state == State::parked; }
  // Only a thread of a device has one.
  [[nodiscard]] std::optional<std::uint32_t> group() const { return group_; }
  [[nodiscard]] bool waits_in_its_group() const { return now_.state == State::in_group; }

  // Null unless it is in a wait or flush.
  [[nodiscard]] const detail::Access* awaited() const {
    return now_.state == State::waiting ? now_.wait : nullptr;
  }

  // Makes the event that has just begun this actor's. It goes on when its fiber runs.
  Context& take_event() {
    if (has_started()) {
      if (execution_.keeps_plan) execution_.event().causes.push_back(now_.last_event);
    } else {
      take_first_event();
    }
    if (wakers_) take_waking_event();
    now_.last_event = execution_.event_id();
    now_.has_stepped = false;
    return fiber_;
  }

  // That it waits for ever, and for what.
  [[nodiscard]] Fault blocked() const;
  [[nodiscard]] Fault fault(Fault::Type type, std::string message, Site site) const;
  // At the spin that it last retried.
  [[nodiscard]] Fault fault_in_spin(Fault::Type type, std::string message) const {
    return fault(type, std::move(message), now_.retried);
  }

  // These need an execution that keeps its state.
  [[nodiscard]] Hash history() const { return now_.history; }
  void add_state_to(Hash& key, bool counts_laps) const;
  struct Saved {
    Status status;
    CheckedPort::Saved port;
    Spins spins;
    Fiber::Saved fiber;
  };
  // Before an event of its own or, unless it `runs`, of a helper's. Returns whether it could.
  bool save(Saved& into, bool runs) const;
  void restore(const Saved& saved, bool has_run);

  // Each of these leaves the actor's own stack at once.
  void begin_operation(const detail::Method& method, const Invocation& call) override;
  void end_operation(Reply reply) override;
  Actor spawn(Word argument, Site site) override;
  void join(Actor spawned, Site site) override;
  Address allocate(std::uint32_t size, Site site) override;
  void free(Address block, Site site) override;
  detail::Bits perform(const detail::Access& access) override;
  detail::Ticket start(const detail::Access& access, const void* source) override;
  void spin(detail::SpinEvent event, Site site) override;
  void mark(const char* name, std::int64_t value) override;
  void fail(const char* claim, Site site) override;

  // In native.cpp.
  Trace& trace() override { return execution_.trace; }
  Time tick() override { return execution_.tick(); }
  [[nodiscard]] std::uint32_t operation() const override { return now_.operation; }
  [[nodiscard]] Epoch epoch() const override;
  [[nodiscard]] bool happens_before(Epoch earlier, Epoch later) const override;
  [[nodiscard]] bool awaits_a_write() const override { return context_.machine.awaits_a_write(); }
  void overwrite(Address address, std::uint32_t size, detail::Bits value) override;
  [[nodiscard]] bool compares_states() const override { return execution_.keeps_state; }
  void see_plain(Word value) override { see(value); }
  [[noreturn]] void depart(Departure how) override;
  [[noreturn]] void halt() override;

  // In device.cpp.
  ActorPort* start_actor(const Thread& thread) override;
  void park() override;
  void unpark(std::span<const std::uint32_t> events) override;
  void dismiss() override;
  [[nodiscard]] std::uint32_t event() const override { return execution_.event_id(); }
  [[nodiscard]] std::vector<bool> needed_by(std::span<const std::uint32_t> events) const override;
  [[nodiscard]] bool is_given_up() const override { return execution_.is_given_up(); }
  void leave_guard() override { context_.scheduler.leave_guard(); }
  [[nodiscard]] Point last_point() const override;
  Point come_after(Point point) override;
  Point point_after(std::span<const Point> points) override;
  [[nodiscard]] bool precedes(Epoch earlier, Point later) const override;
  void list_before(Point later, std::vector<Epoch>& last) const override;
  [[nodiscard]] bool is_observed(Point write, Point later) const override;
  void note_vote() override { context_.machine.note_vote(); }
  TryStart begin_try() override;
  [[nodiscard]] bool is_quiet(TryStart start, std::span<const Actor> actors) const override;
  void sleep(TryStart start, std::span<const Actor> actors) override;

 private:
  [[nodiscard]] bool is_ready() const {
    return now_.state >= State::ready ? now_.state == State::ready : has_what_it_waits_for();
  }
  [[nodiscard]] bool has_what_it_waits_for() const {
    switch (now_.state) {
      case State::waiting: return context_.machine.allows(actor, *now_.wait);
      case State::in_group:
        return execution_.groups.is_open_to(actor, *now_.wait, group_for(*now_.wait));
      case State::behind_twin: return twin_->has_started();
      case State::joining: return joined_->has_finished();
      case State::parked: return false;
      case State::at_loop_end: return execution_.warps.awaited_by(actor).empty();
      default: return execution_.barrier.is_open_to(actor);
    }
  }

  [[noreturn, gnu::cold, gnu::noinline]] void stop(Fault::Type type, std::string&& message,
                                                   Site site) override;
  void interrupt() override;
  [[noreturn]] void die(Fault::Type type, const char* what, const void* instruction) override;
  [[noreturn]] void retire(State state);

  void begin(std::optional<Actor> parent);
  [[noreturn]] void run();
  [[gnu::noinline]] void take_first_event();
  [[gnu::noinline]] void take_waking_event();
  void call(const detail::Method& method, const Invocation& invocation);
  void reply_with(Reply reply);
  void leave_mark(const char* name, std::int64_t value);
  void record_mark(const char* name, std::int64_t value);
  void pause(State state);
  void take_turn(Pace pace, const detail::Access* access = nullptr);
  void count_step(Site site) {
    if (++context_.steps > context_.step_limit) reach_limit(site);
  }
  [[noreturn, gnu::cold, gnu::noinline]] void reach_limit(Site site);
  StepId begin_step(const detail::Access& access);
  void see(Word word) {
    if (execution_.keeps_state) now_.history.add(word);
  }
  [[gnu::flatten]] detail::Bits take_step(const detail::Access& access);
  [[gnu::noinline]] detail::Bits take_other_step(const detail::Access& access);
  [[gnu::noinline]] void use_racy_value(const detail::Access& use);
  void await_turn(const detail::Access& access);
  detail::Ticket start_step(const detail::Access& access, const void* source);
  [[gnu::noinline]] detail::Bits choose(const detail::Access& access);
  void note_leftovers() {
    if (!transfers().in_flight().empty() && context_.machine.may_withhold())
      context_.reductions.has_left_an_access = true;
  }

  // In meetings.cpp.
  [[gnu::noinline]] void meet(const detail::Access& access);
  [[gnu::noinline]] detail::Bits meet_group(const detail::Access& access);
  [[nodiscard]] detail::Group group_for(const detail::Access& access) const {
    return detail::group_for(access.action, actor, actors, grid);
  }
  void diverge(Site site, bool is_a_branch);
  [[gnu::noinline]] void reconverge(Site site, bool is_a_branch);

  // In overrides.cpp.
  const Override& override_of(const detail::Access& access);
  [[gnu::noinline]] detail::Bits take_changed_step(detail::Access access);
  [[gnu::noinline]] detail::Ticket start_changed_step(detail::Access access, const void* source);

  // In crashes.cpp.
  [[gnu::noinline]] void offer_crash(const detail::Access& next);
  [[gnu::noinline]] detail::Bits look_for_crash(const detail::Access& access);

  // In lifetimes.cpp.
  Actor start_child(Word argument, Site site);
  void await_child(Actor spawned, Site site);
  Address take_block(std::uint32_t size, Site site);
  [[gnu::noinline]] void free_or_reuse(const detail::Access& element);
  void give_block_back(Address block, Site site);
  [[noreturn, gnu::cold, gnu::noinline]] void refuse_dead(const detail::Access& access);

  // In waiting.cpp.
  [[nodiscard]] std::uint64_t hash_of(std::span<const std::byte> bytes, std::uint64_t seed) const;
  [[nodiscard]] std::uint64_t hash_of_state(std::span<const std::byte> stack) const;
  [[nodiscard]] std::uint64_t hash_of_declared() const;
  [[nodiscard]] std::size_t depth() const {
    return own_state != nullptr ? own_state->depth() : fiber_.state().size();
  }
  [[nodiscard]] Visit visit_of(std::uint64_t state) const;
  [[nodiscard]] Visit visit_of_loop(std::uint64_t declared) const;
  [[nodiscard]] bool is_own(StepId step, const Visit& since) const;
  [[nodiscard]] bool is_quiet_since(const Visit& start) const;
  [[nodiscard]] bool has_finished_since(const Visit& start) const;
  bool may_sleep_after(const Visit& start);
  // A sampler loses nothing by a few more tries.
  [[nodiscard]] bool may_be_in_a_spin(const detail::Access& access) const {
    constexpr std::uint32_t steps_of_a_long_operation = 24;
    return has_result(access.action) && (looks_hard() || now_.steps > steps_of_a_long_operation);
  }
  [[nodiscard]] bool looks_hard() const {
    return context_.looks_hard_for_spins || execution_.keeps_state;
  }
  [[gnu::noinline]] void look_for_spin(const detail::Access& access);
  [[gnu::noinline]] void bound_tries(Site site, Hash loop);
  [[gnu::flatten]] void enter_spin(Site site);
  [[gnu::flatten]] void retry(Site site);
  void leave_spin(Site site);
  [[gnu::noinline]] void name_first_read(const detail::Access& access);
  void fall_asleep(const Visit& start);
  [[gnu::noinline]] void wake();
  [[gnu::noinline]] void note_busy_try(const Visit& start);
  [[nodiscard]] std::optional<CountingSpin> counting_spin() const;

  // In progress.cpp.
  [[nodiscard]] std::vector<std::string> watched_by(std::span<const Actor> spinners) const;
  [[nodiscard]] std::string why_blocked() const;

  ActorContext& context_;
  Execution& execution_;
  bool is_self_contained_;
  Spins* spins_ = nullptr;
  Fiber fiber_;
  Status now_;
  bool is_alone_ = false;  // In this phase.
  std::span<const Invocation> script_;
  const ModelActor* twin_ = nullptr;
  EventId first_event_ = no_event;
  Word argument_ = 0;              // If it was spawned,
  EventId spawned_in_ = no_event;  // in this event.
  std::uint32_t children_ = 0;
  const ModelActor* joined_ = nullptr;
  std::optional<std::uint32_t> group_;
  std::optional<std::vector<EventId>> wakers_;  // From when it is unparked until it moves.
};

}  // namespace heddle::model
