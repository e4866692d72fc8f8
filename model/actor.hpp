// An actor on a machine: it runs its operations on a fiber, and pauses before each transition.
//
// A transition takes one step and runs on to just before the next. An operation is called in the
// transition of its first step and returns in that of its last. Those are the tightest stamps that
// hardware could give, and wider ones would only excuse more.
#pragma once

#include "core/checked_port.hpp"
#include "model/fiber.hpp"
#include "model/guard.hpp"
#include "model/machine.hpp"
#include "model/scene.hpp"

namespace heddle::model {

// What the actors of an engine share.
struct Troupe {
  const detail::Definition& protocol;
  Scene& scene;
  Machine& machine;
  bool orders_operations = true;
  std::uint64_t step_limit = 0;
  std::uint64_t steps = 0;
  bool is_halted = false;  // A fault has ended the whole execution.
};

class ModelActor final : public CheckedPort, public Guarded {
 public:
  explicit ModelActor(Troupe& troupe) : troupe_{troupe}, scene_{troupe.scene} {}

  void begin_execution(const Instance& instance, Actor self, std::uint32_t count);
  void begin_phase(std::span<const Invocation> script);

  [[nodiscard]] bool is_enabled() const {
    switch (state_) {
      case State::ready: return true;
      case State::waiting: return troupe_.machine.allows(actor, *wait_);
      case State::asleep: return scene_.spins(actor).is_outdated();
      case State::at_barrier: return scene_.barrier.is_open_to(actor);
      default: return false;
    }
  }
  [[nodiscard]] bool has_finished() const { return state_ == State::finished; }
  [[nodiscard]] bool has_stopped() const { return state_ == State::stopped; }
  [[nodiscard]] bool is_asleep() const { return state_ == State::asleep; }
  // Where it is paused, unless it is just ready.
  [[nodiscard]] Site site() const { return site_; }

  // Takes one transition.
  void resume();

  // That it waits for ever, and for what.
  [[nodiscard]] Fault blocked() const;
  [[nodiscard]] Fault fault(Fault::Type type, std::string message, Site site) const;

  detail::Bits perform(const detail::Access& access) override;
  detail::Ticket start(const detail::Access& access, const void* source) override;
  void spin(detail::SpinEvent event, Site site) override;
  void mark(const char* name, std::int64_t value) override;

 private:
  enum class State : std::uint8_t { ready, waiting, asleep, at_barrier, finished, stopped };

  [[noreturn]] void stop(Fault::Type type, std::string&& message, Site site) override;
  [[noreturn]] void die(Fault::Type type, const char* deed) override;
  void retire(State state);

  void make_operations();
  void note_moment(Traits moment);
  void pause(State state);
  void take_turn(Pace pace, const detail::Access* access = nullptr);
  void count_step(Site site);
  StepId begin_step(const detail::Access& access);
  detail::Bits choose(const detail::Access& access);
  void meet(const detail::Access& access);
  void retry(Site site);

  Troupe& troupe_;
  Scene& scene_;
  Fiber fiber_;
  std::span<const Invocation> script_;
  State state_ = State::finished;
  const detail::Access* wait_ = nullptr;
  Site site_;
  bool has_stepped_ = false;  // In this transition.
  EventId last_event_ = no_event;
  std::uint32_t operation_ = 0;
  std::uint32_t calls_ = 0;
};

}  // namespace heddle::model
