// Machine `rma`: MPI's one-sided communication, passive target.
//
// A call only starts an access. Each access then has a helper of its own, which makes it take
// effect at any moment before the flush that completes it. Atomics of one origin on one location
// keep their order, and nothing else does. A put or a get races with any conflicting access if each
// starts before the other has taken effect. The owner's own accesses take effect at once.
#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "model/machine.hpp"

namespace heddle::model {
namespace {

using detail::Access;

enum Sort : std::uint16_t {
  get = first_free_trait,
  put = 2 * get,
  look = 4 * get,  // Any other read.
  update = 8 * get,
};

// The sort of an access, and the sorts that it races with.
Traits races_of(const Access& access) {
  const bool is_transfer = access.route == Route::remote && is_plain(access.action);
  if (only_reads(access.action)) return is_transfer ? Traits{get, put | update} : Traits{look, put};
  return is_transfer ? Traits{put, get | put | look | update} : Traits{update, get | put};
}

class Rma final : public Machine {
 public:
  explicit Rma(Scene& scene) : scene_{scene} {}

  void begin_execution() override { started_.assign(scene_.trace.scenario.actors.size(), 0); }
  void begin_phase() override { flights_.clear(); }

  [[nodiscard]] Pace pace(const Access& access) const override {
    if (touches_memory(access.action)) return Pace::step;
    return access.action == Action::fence ? Pace::instant : Pace::wait;
  }

  [[nodiscard]] bool allows(Actor actor, const Access& wait) const override {
    return std::ranges::all_of(flights_, [&](const Flight& flight) {
      return flight.has_landed() || !flight.is_awaited_by(actor, wait);
    });
  }

  detail::Bits perform(Actor actor, const Access& access, StepId step) override {
    if (touches_memory(access.action)) {
      look_for_races(access, step);
      scene_.touch(span_of(access), {.is = races_of(access).is});
      return scene_.apply(step, access);
    }
    if (access.action != Action::fence) retire(actor, access);
    scene_.end_step(step);
    return {};
  }

  void start(Actor actor, Transfer& transfer) override {
    look_for_races(transfer.access, static_cast<StepId>(transfer.tag));
    flights_.push_back({&transfer, agent_of(actor, ++started_[number(actor)]), scene_.event_id()});
  }

  void list_helpers(std::vector<Agent>& enabled) const override {
    for (auto flight = flights_.begin(); flight != flights_.end(); ++flight) {
      const auto holds_it_up = [&](const Flight& earlier) {
        return !earlier.has_landed() && flight->follows(earlier);
      };
      if (!flight->has_landed() && std::none_of(flights_.begin(), flight, holds_it_up)) {
        enabled.push_back(flight->helper);
      }
    }
  }

  void move(Agent helper) override {
    const auto flight = std::ranges::find(flights_, helper, &Flight::helper);
    auto& causes = scene_.event().causes;
    causes.push_back(flight->started);
    for (auto earlier = flights_.begin(); earlier != flight; ++earlier) {
      if (flight->follows(*earlier)) causes.push_back(earlier->landed);
    }
    Transfer& transfer = *flight->transfer;
    scene_.touch(span_of(transfer.access), {.is = races_of(transfer.access).is});
    scene_.apply(flight->step(), transfer.access, transfer.data());
    flight->landed = scene_.event_id();
  }

 private:
  // An access that its origin does not yet know to be complete.
  struct Flight {
    Transfer* transfer;
    Agent helper;
    EventId started;
    EventId landed = no_event;

    [[nodiscard]] bool has_landed() const { return landed != no_event; }
    [[nodiscard]] StepId step() const { return static_cast<StepId>(transfer->tag); }

    [[nodiscard]] bool is_awaited_by(Actor actor, const Access& wait) const {
      return owner_of(helper) == actor && Transfers::awaits(wait, *transfer);
    }

    [[nodiscard]] bool follows(const Flight& earlier) const {
      const Access& mine = transfer->access;
      const Access& theirs = earlier.transfer->access;
      if (owner_of(helper) != owner_of(earlier.helper)) return false;
      if (mine.fenced && mine.address.rank == theirs.address.rank && has_result(theirs.action)) {
        return true;
      }
      return !is_plain(mine.action) && !is_plain(theirs.action) &&
             span_of(mine).overlaps(span_of(theirs));
    }
  };

  void retire(Actor actor, const Access& wait) {
    std::erase_if(flights_, [&](const Flight& flight) {
      if (!flight.is_awaited_by(actor, wait)) return false;
      scene_.event().causes.push_back(flight.landed);
      return true;
    });
  }

  // Whether there is a race depends on the order of this start and the other's effect, so those two
  // conflict.
  void look_for_races(const Access& access, StepId step) {
    const auto rivals = races_of(access).minds;
    scene_.touch(span_of(access), {.minds = rivals});
    for (const Flight& flight : flights_) {
      const Access& other = flight.transfer->access;
      if (!flight.has_landed() && (races_of(other).is & rivals) != 0 &&
          span_of(access).overlaps(span_of(other))) {
        return scene_.report_race(step, flight.step(), describe_race(access, flight));
      }
    }
  }

  [[nodiscard]] std::string describe_race(const Access& access, const Flight& flight) const {
    const Trace& trace = scene_.trace;
    const auto deed = [&](const Access& one) {
      return fmt::format("{} of {}", verb(one.action, one.route),
                         trace.layout->locate(one.address.offset, one.size).name);
    };
    const Access& other = flight.transfer->access;
    return fmt::format("did not wait for {}'s {} ({}) to be complete before its own {}",
                       describe(trace, owner_of(flight.helper)), deed(other), describe(other.site),
                       deed(access));
  }

  Scene& scene_;
  std::vector<Flight> flights_;         // Oldest first.
  std::vector<std::uint32_t> started_;  // By each actor.
};

}  // namespace

MachineKind rma_machine() {
  return {.name = "rma",
          .summary = "MPI's one-sided calls: an access takes effect at any time before its flush.",
          .routes = {Route::remote},
          .make = [](Scene& scene, const Settings& /*settings*/) -> std::unique_ptr<Machine> {
            return std::make_unique<Rma>(scene);
          }};
}

}  // namespace heddle::model
