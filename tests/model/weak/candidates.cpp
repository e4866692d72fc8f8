// Enumerates every candidate execution of a shape, for the axioms to judge.
//
// Each axiom forbids something in a relation that only grows with reads-from and with the orders.
// So a part of a candidate that is inconsistent need not be completed.
#include <algorithm>

#include "core/action.hpp"
#include "tests/model/weak/axioms.hpp"

namespace heddle::test {
namespace {

using Event = AxiomaticEvent;
using Type = Event::Type;
using Indices = std::vector<std::size_t>;

struct Guessed {
  Relation reads_from;
  Relation coherence;
  Relation fence_order;
};

class Enumeration {
 public:
  Enumeration(const WeakShape& shape, Cycles cycles) : shape_{shape}, cycles_{cycles} {
    std::set<Word> all{0};
    std::vector<bool> gets_a_copy(words_of_a_shape);
    for (const auto& thread : shape.threads) {
      for (const Statement& one : thread) {
        if (!touches_memory(one.action) || only_reads(one.action)) continue;
        all.insert(one.value);
        values_[one.word].insert(one.value);
        if (one.dependency == Statement::Dependency::data) gets_a_copy[one.word] = true;
      }
    }
    for (std::uint32_t word = 0; word < words_of_a_shape; ++word) {
      if (gets_a_copy[word]) values_[word] = all;
      events_.push_back({.type = Type::write, .word = word});
    }
  }

  Behaviour run() && {
    guess_values(0, 0, 0, 0);
    return std::move(behaviour_);
  }

 private:
  [[nodiscard]] bool is_ptx() const { return !shape_.placements.empty(); }

  void guess_values(std::uint32_t thread, std::size_t index, Word last, Word digits) {
    if (behaviour_.races) return;
    if (thread == shape_.threads.size()) {
      const Relation none{events_.size()};
      return guess_sources(0, {none, none, none});
    }
    if (index == shape_.threads[thread].size()) {
      results_.push_back(digits);
      guess_values(thread + 1, 0, 0, 0);
      return results_.pop_back();
    }
    const Statement& one = shape_.threads[thread][index];
    if (one.is_skipped(last)) return guess_values(thread, index + 1, last, digits);
    const auto size = events_.size();
    const bool reads = has_result(one.action);
    for (const Word found : reads ? values_[one.word] : std::set{last}) {
      add_events(thread, one, found, one.operand(last));
      guess_values(thread, index + 1, found, reads ? with_digit(digits, found) : digits);
      events_.resize(size);
    }
  }

  void add_events(std::uint32_t thread, const Statement& one, Word found, Word operand) {
    const bool fails = one.action == Action::compare_swap && found != one.expected;
    const bool writes =
        touches_memory(one.action) && !only_reads(one.action) && (is_ptx() || !fails);
    const auto add = [&](Type type, Word value) {
      events_.push_back({type, thread, one.word, value, !is_plain(one.action),
                         writes && has_result(one.action), fails, one.order, one.scope});
    };
    if (one.action == Action::fence) add(Type::fence, 0);
    if (has_result(one.action)) add(Type::read, found);
    if (writes) add(Type::write, fails ? found : operand);
  }

  [[nodiscard]] Judgement judge(const Guessed& guessed) const {
    const Candidate candidate{events_, guessed.reads_from, guessed.coherence, guessed.fence_order};
    return is_ptx() ? by_ptx(candidate, shape_.placements, cycles_) : by_rc11(candidate, cycles_);
  }

  template <class Wanted>
  [[nodiscard]] Indices those(Wanted wanted) const {
    Indices chosen;
    for (std::size_t n = 0; n < events_.size(); ++n) {
      if (wanted(events_[n])) chosen.push_back(n);
    }
    return chosen;
  }

  void guess_sources(std::size_t read, const Guessed& so_far) {
    while (read < events_.size() && events_[read].type != Type::read) ++read;
    if (read == events_.size()) return guess_coherence(0, so_far);
    for (const std::size_t write : those([&](const Event& one) {
           return one.type == Type::write && one.word == events_[read].word &&
                  one.value == events_[read].value;
         })) {
      Guessed guessed = so_far;
      guessed.reads_from.add(write, read);
      guess_sources(read + 1, guessed);
    }
  }

  // Visits each total order of the events that are `left` which keeps each thread's own and has an
  // initial write first, with the last of them.
  template <class Visit>
  void for_each_order(const Indices& left, Relation Guessed::*order, const Guessed& so_far,
                      const Visit& visit) const {
    if (left.size() <= 1) return visit(so_far, left);
    if (judge(so_far) == Judgement::inconsistent) return;
    for (const std::size_t next : left) {
      const auto must_precede = [&](std::size_t other) {
        return other < next && (events_[other].thread == events_[next].thread ||
                                events_[other].thread == Event::no_thread);
      };
      if (std::ranges::any_of(left, must_precede)) continue;
      Indices rest = left;
      std::erase(rest, next);
      Guessed guessed = so_far;
      for (const std::size_t later : rest) (guessed.*order).add(next, later);
      for_each_order(rest, order, guessed, visit);
    }
  }

  void guess_coherence(std::uint32_t word, const Guessed& so_far) {
    if (word == words_of_a_shape) return guess_fence_order(so_far);
    const auto writes =
        those([&](const Event& one) { return one.type == Type::write && one.word == word; });
    for_each_order(writes, &Guessed::coherence, so_far,
                   [&](const Guessed& guessed, const Indices& last) {
                     results_.push_back(events_[last.front()].value);
                     guess_coherence(word + 1, guessed);
                     results_.pop_back();
                   });
  }

  void guess_fence_order(const Guessed& so_far) {
    const auto fences = those([&](const Event& one) {
      return is_ptx() && one.type == Type::fence && one.order == Order::seq_cst;
    });
    for_each_order(fences, &Guessed::fence_order, so_far,
                   [&](const Guessed& guessed, const Indices& /*last*/) {
                     const Judgement judgement = judge(guessed);
                     if (judgement == Judgement::inconsistent) return;
                     behaviour_.races = behaviour_.races || judgement == Judgement::racy;
                     behaviour_.outcomes.insert(results_);
                     ++behaviour_.executions;
                   });
  }

  const WeakShape& shape_;
  Cycles cycles_;
  std::vector<std::set<Word>> values_{words_of_a_shape, {0}};
  std::vector<Event> events_;
  ShapeOutcome results_;
  Behaviour behaviour_;
};

}  // namespace

Behaviour by_axioms(const WeakShape& shape, Cycles cycles) {
  return Enumeration{shape, cycles}.run();
}

}  // namespace heddle::test
