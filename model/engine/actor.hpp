// An actor on a machine: it runs its operations on a fiber, and pauses before each transition.
//
// A transition takes one step and runs on to just before the next. An operation is called in the
// transition of its first step and returns in that of its last. Those are the tightest timestamps
// that hardware could give, and wider ones would only make more orders linearizable.
#pragma once

#include "model/engine/execution.hpp"
#include "model/engine/fiber.hpp"
#include "model/engine/guard.hpp"
#include "model/engine/local_history.hpp"
#include "model/engine/spin_audit.hpp"
#include "model/machines/machine.hpp"
#include "runtime/actor_port.hpp"
#include "runtime/address_space.hpp"

namespace heddle::model {

class ModelActor;

// Whoever says what happens next. Actors ask it on their own fibers and hand over to each other
// directly: that takes fewer switches, and keeps the processor's prediction of returns right.
class Scheduler {
 public:
  // Ends the event that is being made, and begins the next one of an actor. Gives what is to run.
  virtual Context& next() = 0;
  // The actor that `parent` spawns as its `nth`, or null if there would be too many.
  virtual ModelActor* child_of(Actor parent, std::uint32_t nth) = 0;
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
  bool orders_operations = true;
  std::uint64_t step_limit = 0;
  std::uint64_t steps = 0;
  bool is_halted = false;  // A fault has ended the whole execution.
  bool may_cycle = false;
  bool keeps_local_histories = false;
  SpinAudit audit{execution};
  AddressSpace address_space{};
};

class ModelActor final : public ActorPort, public Guarded {
 public:
  explicit ModelActor(ActorContext& context) : context_{context}, execution_{context.execution} {}

  void begin_execution(Actor self, std::uint32_t count);
  void begin_phase(std::span<const Invocation> script);

  [[nodiscard]] bool is_enabled() const {
    if (state_ >= State::ready) return state_ == State::ready;
    switch (state_) {
      case State::waiting: return context_.machine.allows(actor, *wait_);
      case State::asleep: return execution_.spins(actor).is_outdated();
      case State::joining: return joined_->has_finished();
      case State::at_loop_end: return execution_.warps.awaited_by(actor).empty();
      default: return execution_.barrier.is_open_to(actor);
    }
  }
  [[nodiscard]] bool has_started() const { return last_event_ != no_event; }
  [[nodiscard]] bool is_asleep() const { return state_ == State::asleep; }
  [[nodiscard]] bool was_spawned() const { return spawned_in_ != no_event; }
  [[nodiscard]] bool is_live() const { return state_ <= State::ready; }
  [[nodiscard]] bool has_finished() const { return state_ == State::finished; }
  [[nodiscard]] bool has_stopped() const { return state_ == State::stopped; }
  [[nodiscard]] bool waits_for_its_warp() const { return state_ == State::at_loop_end; }

  // Makes the event that has just begun this actor's. It goes on when its fiber runs.
  Context& take_event() {
    const EventId cause = has_started() ? last_event_ : spawned_in_;
    if (cause != no_event) execution_.event().causes.push_back(cause);
    last_event_ = execution_.event_id();
    has_stepped_ = false;
    return fiber_;
  }

  // That it waits for ever, and for what.
  [[nodiscard]] Fault blocked() const;
  [[nodiscard]] Fault fault(Fault::Type type, std::string message, Site site) const;
  // At the spin that it last retried.
  [[nodiscard]] Fault fault_in_spin(Fault::Type type, std::string message) const {
    return fault(type, std::move(message), retried_);
  }
  void add_state_to(std::vector<Word>& key) const;

  void begin_operation(const detail::Method& method, const Invocation& call) override;
  void end_operation(Reply reply) override;
  Actor spawn(Word argument, Site site) override;
  void join(Actor spawned, Site site) override;
  Address allocate(std::uint32_t size, Site site) override;
  void free(Address block, Site site) override;

  detail::Bits perform(const detail::Access& access) override;
  detail::Ticket start(const detail::Access& access, const void* source) override;
  void spin(detail::SpinEvent event, Site site) override;
  void carry(const void* state, std::size_t size) override;
  void mark(const char* name, std::int64_t value) override;

 private:
  enum class State : std::uint8_t {
    waiting,
    asleep,
    at_barrier,
    at_loop_end,
    joining,
    ready,
    finished,
    stopped
  };

  [[noreturn]] void stop(Fault::Type type, std::string&& message, Site site) override;
  [[noreturn]] void die(Fault::Type type, const char* what) override;
  [[noreturn]] void retire(State state);

  void begin(std::optional<Actor> parent);
  [[noreturn]] void run();
  [[noreturn]] void refuse_dead(const detail::Access& access);
  void note_moment(Traits moment);
  void pause(State state);
  void take_turn(Pace pace, const detail::Access* access = nullptr);
  void count_step(Site site);
  StepId begin_step(const detail::Access& access);
  detail::Bits choose(const detail::Access& access);
  void meet(const detail::Access& access);
  void enter_spin(Site site);
  void retry(Site site);
  void leave_spin(Site site);
  void reconverge(Site site);
  [[nodiscard]] std::vector<std::string> watched_by(std::span<const Actor> spinners) const;
  [[nodiscard]] std::string why_blocked() const;

  ActorContext& context_;
  Execution& execution_;
  Fiber fiber_;
  std::span<const Invocation> script_;
  Word argument_ = 0;              // If it was spawned,
  EventId spawned_in_ = no_event;  // in this event.
  std::uint32_t children_ = 0;
  const ModelActor* joined_ = nullptr;
  bool has_called_ = false;  // In this phase.
  State state_ = State::finished;
  const detail::Access* wait_ = nullptr;
  Site site_;
  Site retried_;
  LocalHistory local_history_;
  bool has_stepped_ = false;  // In this transition.
  EventId last_event_ = no_event;
  std::uint32_t operation_ = 0;
  std::uint32_t calls_ = 0;
};

}  // namespace heddle::model
