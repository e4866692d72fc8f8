// The lock and the stack of protocols/classics.cpp, for Relacy.
//   bench-relacy lock|push|push-pop EXECUTIONS
// 0 executions is the full search. It prints how many there were, and the seconds.
#include <chrono>
#include <cstdio>
#include <sstream>
#include <string>
// Its macros rename much of the standard library, so it comes last.
#include <relacy/relacy.hpp>

namespace {

constexpr int threads = 3;
constexpr auto order = rl::mo_seq_cst;

struct LockedCounter : rl::test_suite<LockedCounter, threads> {
  rl::atomic<int> lock;
  rl::var<int> total;

  void before() {
    lock($).store(0, order);
    total($) = 0;
  }

  void thread(unsigned /*self*/) {
    for (int open = 0; !lock($).compare_exchange_strong(open, 1, order); open = 0) rl::yield(1, $);
    total($) = total($) + 1;
    lock($).store(0, order);
  }

  void after() { RL_ASSERT(total($) == threads); }
};

template <bool pops>
struct TreiberStack : rl::test_suite<TreiberStack<pops>, threads> {
  struct Node {
    rl::var<unsigned> value;
    rl::atomic<Node*> next;
  };

  rl::atomic<Node*> head;
  Node nodes[threads];

  void before() { head($).store(nullptr, order); }

  void thread(unsigned self) {
    Node* node = &nodes[self];
    node->value($) = self + 1;
    Node* top = head($).load(order);
    do {
      node->next($).store(top, order);
    } while (!head($).compare_exchange_strong(top, node, order));
    if (!pops) return;
    top = head($).load(order);
    while (!head($).compare_exchange_strong(top, top->next($).load(order), order)) {
    }
    RL_ASSERT(top->value($) != 0);
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string name = argv[1];
  std::ostringstream unread;
  rl::test_params params;
  params.iteration_count = std::stoull(argv[2]);
  params.search_type = params.iteration_count == 0 ? rl::sched_full : rl::sched_random;
  params.output_stream = params.progress_stream = &unread;
  params.progress_output_period = ~0U;
  const auto started = std::chrono::steady_clock::now();
  const bool holds = name == "lock"   ? rl::simulate<LockedCounter>(params)
                     : name == "push" ? rl::simulate<TreiberStack<false>>(params)
                                      : rl::simulate<TreiberStack<true>>(params);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - started;
  std::printf("%llu %f\n", static_cast<unsigned long long>(params.stop_iteration), took.count());
  return holds ? 0 : 1;
}
