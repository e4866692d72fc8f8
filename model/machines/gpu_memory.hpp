// Scoped release-acquire memory, as a machine. It is the view machine of Kang, Hur, Lahav,
// Vafeiadis and Dreyer ("A promising semantics for relaxed-memory concurrency", 2017) without
// promises, so it has no load buffering.
//
// Each location keeps its writes in modification order, and the execution's memory holds the last.
// An access may follow any write from its floor on: the latest that was written or read by
// something that happens before it. A load reads that write, and a store goes right after it, but
// nothing comes between a read-modify-write and the write that it read.
#pragma once

#include <functional>
#include <vector>

#include "model/machines/gpu_causality.hpp"
#include "model/machines/machine.hpp"

namespace heddle::model {

class ScopedMemory final : public Machine {
 public:
  // PTX promises more than C++20 in four ways. A failed compare-and-swap writes back what it read.
  // A release covers its actor's later stores to that location, and an acquire its earlier loads.
  // Of two seq_cst fences, the first happens before the second.
  enum class Rules : std::uint8_t { cpp, ptx };

  struct Hardware {
    Rules rules{};
    bool in_lockstep = false;
    std::function<Placement(Actor)> placement_of;
  };

  ScopedMemory(Execution& execution, Hardware hardware)
      : execution_{execution}, hardware_{std::move(hardware)} {}

  void begin_phase() override;
  [[nodiscard]] Pace pace(const detail::Access& access) const override;
  detail::Bits perform(Actor actor, const detail::Access& access, StepId step) override;
  void start(Actor /*actor*/, Transfer& /*transfer*/) override {}
  void arrive_at_barrier(Actor actor) override;
  void leave_barrier(Actor actor) override;
  [[nodiscard]] std::uint32_t group_of(Actor actor) const override {
    return is_ptx() ? placements_[number(actor)].block : number(actor);
  }

 private:
  using Clock = Causality::Clock;
  using Releases = Causality::Releases;

  struct Write {
    detail::Bits value;
    Party party{};
    Releases releases{};
    bool is_update = false;  // It read the write before it.
  };

  // What another actor's access may race with, or have to come after.
  struct Visit {
    struct Sort {
      bool writes, is_plain, is_seq_cst;
      Scope scope;
      friend bool operator==(Sort, Sort) = default;
    };

    Causality::Epoch epoch;
    Sort sort;
    StepId step;
    std::uint32_t place;  // Of the write that it made or read.

    [[nodiscard]] Party party() const { return {epoch.actor, sort.scope}; }
  };

  // What one actor's atomics have released and observed: on one location, or by fences on any.
  struct Synchronization {
    Actor actor{};
    Releases released{};
    Releases observed{};
  };

  struct Location {
    Span bytes;
    std::vector<Write> writes;
    std::vector<Visit> visits;
    std::vector<Synchronization> synchronization;
  };

  struct Fence {
    Party party;
    Causality::Epoch epoch;
    StepId step;
    Clock past;  // Its own, and that of the seq_cst fences before it.
  };

  [[nodiscard]] bool is_ptx() const { return hardware_.rules == Rules::ptx; }
  [[nodiscard]] std::span<Location> locations() { return std::span{locations_}.first(in_use_); }

  void fence(Party party, Order order, StepId step);
  Location& locate(Span bytes);
  [[nodiscard]] bool comes_after(const Visit& earlier, Party party, bool is_seq_cst) const;
  std::uint32_t choose_place(const Location& location, Party party, const detail::Access& access);
  [[nodiscard]] bool leaves_a_write(const detail::Access& access, const Write& before) const;
  Releases observe(Location& location, const Write& write, Party party, Order order);
  Releases publish(Location& location, Party party, Order order);
  static Synchronization& synchronization_of(Location& location, Actor actor);
  void insert(Location& location, std::uint32_t place, const Write& write);
  void add_visit(Location& location, const Visit& visit);

  Execution& execution_;
  Hardware hardware_;
  std::vector<Placement> placements_;
  Causality causality_;
  std::vector<Location> locations_;  // They are reused, so that their vectors are allocated once.
  std::size_t in_use_ = 0;
  std::vector<Synchronization> by_fences_;
  std::vector<Fence> fences_;                 // Those that are seq_cst, in their one order.
  std::vector<std::vector<Clock>> arrivals_;  // Of each actor at the barrier.
  std::vector<std::uint32_t> places_;
};

}  // namespace heddle::model
