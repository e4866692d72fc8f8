// Enumerates every candidate execution of a shape, for the axioms to judge.
#include <algorithm>

#include "core/action.hpp"
#include "tests/model/weak/axioms.hpp"

namespace heddle::test {
namespace {

using Event = AxiomaticEvent;
using Type = Event::Type;
using Indices = std::vector<std::size_t>;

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
    if (thread == shape_.threads.size()) return guess_sources(0, Relation{events_.size()});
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

  void guess_sources(std::size_t read, const Relation& so_far) {
    while (read < events_.size() && events_[read].type != Type::read) ++read;
    if (read == events_.size()) return guess_coherence(0, so_far, Relation{events_.size()});
    for (std::size_t write = 0; write < events_.size(); ++write) {
      const Event& source = events_[write];
      if (source.type != Type::write || source.word != events_[read].word ||
          source.value != events_[read].value) {
        continue;
      }
      Relation reads_from = so_far;
      reads_from.add(write, read);
      guess_sources(read + 1, reads_from);
    }
  }

  // Visits each total order of these events that keeps each thread's own.
  template <class Wanted, class Visit>
  void for_each_order(Wanted wanted, const Relation& so_far, Visit visit) const {
    Indices chosen;
    for (std::size_t n = 0; n < events_.size(); ++n) {
      if (wanted(events_[n])) chosen.push_back(n);
    }
    do {
      Relation order = so_far;
      bool is_in_order = true;
      for (auto first = chosen.begin(); first != chosen.end(); ++first) {
        for (auto second = std::next(first); second != chosen.end(); ++second) {
          order.add(*first, *second);
          is_in_order = is_in_order && events_[*second].thread != Event::no_thread &&
                        (*first < *second || events_[*first].thread != events_[*second].thread);
        }
      }
      if (is_in_order) visit(order, chosen);
    } while (std::ranges::next_permutation(chosen).found);
  }

  void guess_coherence(std::uint32_t word, const Relation& reads_from, const Relation& so_far) {
    if (word == words_of_a_shape) return judge(reads_from, so_far);
    const auto is_here = [&](const Event& one) {
      return one.type == Type::write && one.word == word;
    };
    for_each_order(is_here, so_far, [&](const Relation& order, const Indices& writes) {
      results_.push_back(events_[writes.back()].value);
      guess_coherence(word + 1, reads_from, order);
      results_.pop_back();
    });
  }

  void judge(const Relation& reads_from, const Relation& coherence) {
    const auto is_ordered = [&](const Event& one) {
      return is_ptx() && one.type == Type::fence && one.order == Order::seq_cst;
    };
    for_each_order(
        is_ordered, Relation{events_.size()}, [&](const Relation& fences, const Indices&) {
          const Candidate candidate{events_, reads_from, coherence, fences};
          const Judgement judgement = is_ptx() ? by_ptx(candidate, shape_.placements, cycles_)
                                               : by_rc11(candidate, cycles_);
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
