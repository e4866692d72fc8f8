#include "tests/model/weak/shape.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/random.hpp"
#include "core/action.hpp"
#include "core/names.hpp"
#include "tests/support/exploration.hpp"

namespace heddle::test {
namespace {

struct Interpreter {
  const WeakShape* shape;
  Ptr<Word> words;

  Word run(Shared& memory) const {
    Word digits = 0;
    Word last = 0;
    for (const Statement& one : shape->threads[number(memory.actor())]) {
      if (one.is_skipped(last)) continue;
      const Word found = take(memory, one, one.operand(last));
      if (has_result(one.action)) digits = with_digit(digits, last = found);
    }
    return digits;
  }

  Word take(Shared& memory, const Statement& one, Word operand) const {
    const auto at = words[one.word];
    const Shared::How how{one.order, one.scope};
    switch (one.action) {
      case Action::read: return memory.read(at);
      case Action::load: return memory.load(at, how);
      case Action::exchange: return memory.exchange(at, operand, how);
      case Action::compare_swap: return memory.compare_swap(at, one.expected, operand, how);
      case Action::write: memory.write(at, operand); break;
      case Action::store: memory.store(at, operand, how); break;
      default: memory.fence(how);
    }
    return 0;
  }
};

// PTX has seq_cst only for fences.
std::vector<Order> orders_of(Action action, bool is_for_gpu) {
  using enum Order;
  if (is_plain(action)) return {relaxed};
  if (action == Action::fence) return {acquire, release, acq_rel, seq_cst};
  std::vector orders{relaxed};
  if (action != Action::store) orders.push_back(acquire);
  if (action != Action::load) orders.push_back(release);
  if (orders.size() == 3) orders.push_back(acq_rel);
  if (!is_for_gpu) orders.push_back(seq_cst);
  return orders;
}

class Drawing {
 public:
  Drawing(std::uint64_t seed, bool is_for_gpu) : random{seed}, is_for_gpu_{is_for_gpu} {}

  Random random;

  // Some programs are mostly seq_cst, since the subtle cases need several such steps.
  Statement statement(Action action, std::uint32_t word) {
    const auto orders = orders_of(action, is_for_gpu_);
    Statement one{action, word, orders[random.below(orders.size())]};
    if (random.below(3) < strength_) one.order = orders.back();
    if (is_for_gpu_ && !is_plain(action) && random.below(action == Action::fence ? 3 : 12) == 0) {
      one.scope = static_cast<Scope>(random.below(2));
    }
    if (action == Action::compare_swap && random.below(2) == 0)
      one.expected = last_values_.at(word);
    if (touches_memory(action) && !only_reads(action))
      one.value = last_values_.at(word) = ++values_;
    return one;
  }

  void place(WeakShape& shape) {
    for (std::uint32_t n = 0; is_for_gpu_ && n < shape.threads.size(); ++n) {
      const auto block = random.below(3);
      shape.placements.push_back({n, block, block / 2});
    }
  }

 private:
  bool is_for_gpu_;
  std::uint32_t strength_ = random.below(3);
  Word values_ = 0;
  std::array<Word, words_of_a_shape> last_values_{};
};

}  // namespace

bool WeakShape::has_dependencies() const {
  return std::ranges::any_of(threads, [](const auto& thread) {
    return std::ranges::any_of(thread, [](const Statement& one) {
      return one.dependency != Statement::Dependency::none || one.action == Action::compare_swap;
    });
  });
}

std::string WeakShape::listing() const {
  std::string text;
  for (std::size_t n = 0; n < threads.size(); ++n) {
    text += fmt::format("\nblock {}:", placements.empty() ? 0 : placements[n].block);
    for (const Statement& one : threads[n]) {
      text +=
          fmt::format(" {}{}.{}.{}(word {}, {}, expects {});",
                      std::array{"", "if ", "copy "}.at(static_cast<std::size_t>(one.dependency)),
                      name_of(one.action), name_of(one.order), name_of(one.scope), one.word,
                      one.value, one.expected);
    }
  }
  return text;
}

Behaviour on_machine(const WeakShape& shape, Cycles cycles, const char* strategy) {
  const detail::Definition protocol{
      .name = "shape",
      .methods = {operation<&Interpreter::run>("run").bound_to<Interpreter>()},
      .construct = [&](Setup& setup) {
        const Interpreter state{&shape, setup.array<Word>("words", words_of_a_shape)};
        const auto bytes = std::as_bytes(std::span{&state, 1});
        return std::vector(bytes.begin(), bytes.end());
      }};
  On on{.machine = "cpu", .strategy = strategy, .placements = shape.placements};
  on.settings.set("load-buffering", cycles == Cycles::allowed ? "on" : "off");
  const auto threads = static_cast<std::uint32_t>(shape.threads.size());
  Behaviour behaviour;
  behaviour.executions =
      for_each_execution(protocol, one_call_each(protocol, threads), on, [&](const Trace& trace) {
        behaviour.races = behaviour.races || has_fault(trace, Fault::Type::data_race);
        ShapeOutcome outcome(threads);
        for (const Operation& one : trace.operations) {
          outcome[number(one.actor)] = static_cast<Word>(one.result.integer());
        }
        for (auto at = detail::line_size; outcome.size() < threads + words_of_a_shape;
             at += sizeof(Word)) {
          outcome.push_back(detail::from_bytes<Word>(&trace.memory.at(at)));
        }
        behaviour.outcomes.insert(outcome);
      });
  return behaviour;
}

// A plain access usually depends on a read, or nearly all programs would race.
WeakShape random_shape(std::uint64_t seed, bool is_for_gpu) {
  using enum Action;
  constexpr std::array actions{load,  load,     load,         store, store,
                               store, exchange, compare_swap, fence, fence};
  Drawing draw{seed, is_for_gpu};
  Random& random = draw.random;
  WeakShape shape{std::vector<std::vector<Statement>>(2 + random.below(5) / 2)};
  const bool has_plain_word = random.below(3) == 0;
  const auto words = 2 + random.below(4) / 3;
  for (auto n = 0U, count = 5 + random.below(5); n < count; ++n) {
    auto& thread = shape.threads[n % shape.threads.size()];
    const bool is_plain = has_plain_word && random.below(4) == 0;
    const auto plain = random.below(2) == 0 ? read : write;
    thread.push_back(
        is_plain ? draw.statement(plain, random.below(8) == 0 ? 0 : 2)
                 : draw.statement(actions.at(random.below(actions.size())), random.below(words)));
    if (thread.size() > 1 && random.below(is_plain ? 4 : 24) < 3) {
      thread.back().dependency =
          static_cast<Statement::Dependency>(is_plain ? 1 : 1 + random.below(2));
    }
  }
  draw.place(shape);
  return shape;
}

WeakShape random_ring(std::uint64_t seed, bool is_for_gpu) {
  using enum Action;
  Drawing draw{seed, is_for_gpu};
  Random& random = draw.random;
  const auto size = 2 + random.below(2);
  WeakShape shape{std::vector<std::vector<Statement>>(size)};
  const auto put = [&](std::uint32_t thread, Action action, std::uint32_t word) {
    Statement& one = shape.threads[thread].emplace_back(draw.statement(action, word % size));
    if (action != fence && random.below(4) != 0) one.order = Order::relaxed;
    if (shape.threads[thread].size() > 1 && random.below(8) == 0) {
      one.dependency = static_cast<Statement::Dependency>(1 + random.below(2));
    }
  };
  const auto add_any = [&](std::uint32_t thread) {
    if (random.below(2 * size) != 0) return;
    put(thread, std::array{load, store, exchange, fence}.at(random.below(4)), random.below(size));
  };
  for (std::uint32_t n = 0; n < size; ++n) {
    put(n, std::array{load, load, load, exchange, compare_swap}.at(random.below(5)), n);
    add_any(n);
    put(n, random.below(4) == 0 ? exchange : store, n + 1);
    add_any(n);
  }
  draw.place(shape);
  return shape;
}

std::vector<WeakShape> two_thread_cycles(bool is_for_gpu) {
  const auto statements = [&](std::initializer_list<Action> actions) {
    std::vector<Statement> all;
    for (const Action action : actions) {
      for (const Order order : orders_of(action, is_for_gpu)) all.push_back({action, 0, order});
    }
    return all;
  };
  auto fences = statements({Action::fence});
  fences.push_back({Action::fence, 0, Order::relaxed});
  if (is_for_gpu) fences.push_back({Action::fence, 0, Order::seq_cst, Scope::block});
  std::vector<std::vector<Statement>> sides;
  for (const Statement& first : statements({Action::load, Action::store})) {
    for (const Statement& second : statements({Action::load, Action::store})) {
      for (const Statement& fence : fences) sides.push_back({first, fence, second});
    }
  }
  std::vector<WeakShape> shapes;
  for (auto one = sides.begin(); one != sides.end(); ++one) {
    for (auto other = one; other != sides.end(); ++other) {
      WeakShape& shape = shapes.emplace_back(WeakShape{{*one, *other}});
      shape.threads[0][2].word = shape.threads[1][0].word = 1;
      Word value = 0;
      for (auto& thread : shape.threads) {
        for (Statement& statement : thread) statement.value = ++value;
        if (thread[1].order == Order::relaxed) thread.erase(thread.begin() + 1);
      }
      if (is_for_gpu) shape.placements = {{0, 0, 0}, {1, 1, 0}};
    }
  }
  return shapes;
}

}  // namespace heddle::test
