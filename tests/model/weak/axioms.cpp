#include "tests/model/weak/axioms.hpp"

namespace heddle::test {
namespace {

using Event = AxiomaticEvent;
using Type = Event::Type;

// The relations that both models start from.
struct Base {
  explicit Base(const Candidate& candidate)
      : events{candidate.events}, rf{candidate.reads_from}, co{candidate.coherence} {}

  template <class Holds>
  [[nodiscard]] Relation pairs(Holds holds) const {
    return {events.size(),
            [&](std::size_t a, std::size_t b) { return holds(events[a], events[b]); }};
  }
  template <class Holds>
  [[nodiscard]] Relation only(Holds holds) const {
    return {events.size(),
            [&](std::size_t a, std::size_t b) { return a == b && holds(events[a]); }};
  }

  const std::vector<Event>& events;
  const Relation& rf;
  const Relation& co;
  Relation fr = rf.inverse() * co;
  Relation po = pairs([](const Event& a, const Event& b) {
    return &a < &b && a.thread == b.thread && a.thread != Event::no_thread;
  });
  Relation rmw = pairs([](const Event& a, const Event& b) {
    return &a + 1 == &b && a.type == Type::read && a.is_of_update;
  });
  Relation same_word = pairs([](const Event& a, const Event& b) {
    return a.type != Type::fence && b.type != Type::fence && a.word == b.word;
  });
  Relation fences = only([](const Event& one) { return one.type == Type::fence; });
  Relation atomics =
      only([](const Event& one) { return one.is_atomic && one.type != Type::fence; });
  Relation releases =
      only([](const Event& one) { return one.type != Type::read && one.order >= Order::release; });
  Relation acquires = only([](const Event& one) {
    return one.type != Type::write && one.order != Order::relaxed && one.order != Order::release;
  });
  // A read-modify-write conflicts as one operation, and a failed one as a read.
  Relation conflicts =
      same_word & pairs([](const Event& a, const Event& b) {
        const auto counts = [](const Event& one) {
          return one.thread != Event::no_thread && !(one.is_of_update && one.type == Type::read);
        };
        const auto changes = [](const Event& one) {
          return one.type == Type::write && !one.is_failed_swap;
        };
        return counts(a) && counts(b) && a.thread != b.thread && (changes(a) || changes(b));
      });

  [[nodiscard]] bool has_forbidden_cycle(Cycles cycles) const {
    return cycles == Cycles::forbidden && !(po | rf).is_acyclic();
  }
};

}  // namespace

Judgement by_rc11(const Candidate& candidate, Cycles cycles) {
  const Base base{candidate};
  const auto& [events, rf, mo, rb, sb, rmw, same_word, fences, atomics, releases, acquires,
               conflicts] = base;
  if (base.has_forbidden_cycle(cycles) || !(rmw & (rb * mo)).is_empty())
    return Judgement::inconsistent;

  const Relation rs = atomics * (rf * rmw).transitive().optional();
  const Relation sw =
      releases * (fences * sb).optional() * rs * rf * atomics * (sb * fences).optional() * acquires;
  const Relation hb = (sb | sw).transitive();
  const Relation eco = (rf | mo | rb).transitive();
  if (!(hb * eco.optional()).is_irreflexive()) return Judgement::inconsistent;

  const Relation sc = base.only([](const Event& one) { return one.order == Order::seq_cst; });
  const Relation sc_fences = sc & fences;
  const Relation elsewhere = sb - same_word;
  const Relation scb = sb | (elsewhere * hb * elsewhere) | (hb & same_word) | mo | rb;
  const Relation psc_base =
      (sc | (sc_fences * hb.optional())) * scb * (sc | (hb.optional() * sc_fences));
  const Relation psc_fences = sc_fences * (hb | (hb * eco * hb)) * sc_fences;
  if (!(psc_base | psc_fences).is_acyclic()) return Judgement::inconsistent;

  const Relation both_atomic =
      base.pairs([](const Event& a, const Event& b) { return a.is_atomic && b.is_atomic; });
  return (conflicts - both_atomic - hb - hb.inverse()).is_empty() ? Judgement::consistent
                                                                  : Judgement::racy;
}

Judgement by_ptx(const Candidate& candidate, const std::vector<Placement>& placements,
                 Cycles cycles) {
  const Base base{candidate};
  const auto& [events, rf, co, fr, po, rmw, same_word, fences, atomics, releases, acquires,
               conflicts] = base;
  const auto includes = [&](const Event& one, const Event& other) {
    const Placement& own = placements[one.thread];
    const Placement& theirs = placements[other.thread];
    return one.scope == Scope::system ||
           (own.device == theirs.device &&
            (one.scope == Scope::device || own.block == theirs.block));
  };
  const Relation morally_strong = base.pairs([&](const Event& a, const Event& b) {
    if (a.thread == Event::no_thread || b.thread == Event::no_thread) return true;
    return a.thread == b.thread || (a.is_atomic && b.is_atomic && includes(a, b) && includes(b, a));
  });
  // CUDA C++ takes a failed swap for a read, so it has no race with a read in any scope.
  const Relation coherent = morally_strong | base.pairs([](const Event& a, const Event& b) {
    const auto looks = [](const Event& one) {
      return one.type == Type::read || one.is_failed_swap;
    };
    return looks(a) && looks(b);
  });
  const Relation po_here = po & same_word;
  if (base.has_forbidden_cycle(cycles) || !(rmw & ((fr & coherent) * (co & coherent))).is_empty() ||
      !(((rf | co | fr) & coherent) | po_here).is_acyclic()) {
    return Judgement::inconsistent;
  }

  const Relation strong_rf = rf & morally_strong;
  const Relation observation = strong_rf * (rmw * strong_rf).transitive().optional();
  const Relation release_pattern = releases * (po_here.optional() | (fences * po)) * atomics;
  const Relation acquire_pattern = atomics * (po_here.optional() | (po * fences)) * acquires;
  const Relation fence_sc = candidate.fence_order & morally_strong;
  const Relation synchronises =
      ((release_pattern * observation * acquire_pattern) & morally_strong) | fence_sc;
  const Relation base_causality = (po | synchronises).transitive();
  const Relation causality = observation.optional() * base_causality;
  if (!((rf | co | fr | fence_sc) * causality).is_irreflexive()) return Judgement::inconsistent;

  return (conflicts - morally_strong - causality - causality.inverse()).is_empty()
             ? Judgement::consistent
             : Judgement::racy;
}

}  // namespace heddle::test
