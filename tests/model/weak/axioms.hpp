// The axioms of RC11 and of PTX, on whole executions. They share nothing with the machines.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/model/weak/relation.hpp"
#include "tests/model/weak/shape.hpp"

namespace heddle::test {

// A read-modify-write is a read and then a write. The initial writes are of no thread.
struct AxiomaticEvent {
  enum class Type : std::uint8_t { read, write, fence };
  static constexpr std::uint32_t no_thread = 99;

  Type type{};
  std::uint32_t thread = no_thread;
  std::uint32_t word = 0;
  Word value = 0;
  bool is_atomic = false;
  bool is_of_update = false;
  bool is_failed_swap = false;
  Order order{};
  Scope scope = Scope::system;
};

struct Candidate {
  const std::vector<AxiomaticEvent>& events;  // Each thread's are together, in program order.
  const Relation& reads_from;
  const Relation& coherence;
  const Relation& fence_order;  // Of PTX's seq_cst fences: any total order.
};

enum class Judgement : std::uint8_t { inconsistent, consistent, racy };

// Lahav, Vafeiadis, Kang, Hur and Dreyer (2017), with C++20's release sequences.
Judgement by_rc11(const Candidate& candidate, Cycles cycles);
// "Memory Consistency Model" in the PTX ISA, with RC11's rule against cycles for its own.
Judgement by_ptx(const Candidate& candidate, const std::vector<Placement>& placements,
                 Cycles cycles);

// It tries every value for each read, and every order. With placements the model is PTX. It
// stops at a race, since outcomes then mean nothing.
Behaviour by_axioms(const WeakShape& shape, Cycles cycles);

}  // namespace heddle::test
