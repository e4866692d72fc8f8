#include "cli/interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "heddle/verdict.hpp"
#include "runtime/blame.hpp"

namespace heddle::cli {
namespace {

// A signal belongs to the whole process, so these cannot be anything but global.
std::atomic<bool> interrupt_seen{false};
std::atomic<int> first_signal{0};

}  // namespace

void catch_interrupts() {
  // A user's property or spec may loop, and never look at a deadline.
  constexpr unsigned seconds_to_stop = 30;
  std::signal(SIGALRM, [](int) { std::_Exit(static_cast<int>(Verdict::inconclusive)); });
  for (const int signal : stop_signals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // As under nohup, or in a program that has a use of its own for it.
    const bool is_taken =
        signal == SIGHUP ? action.sa_handler == SIG_IGN
                         : signal != SIGINT && signal != SIGTERM && action.sa_handler != SIG_DFL;
    if (is_taken) continue;
    action.sa_handler = [](int number) {
      if (int none = 0; first_signal.compare_exchange_strong(none, number)) alarm(seconds_to_stop);
      interrupt_seen = true;
    };
    sigaction(signal, &action, nullptr);
  }
}

StopToken interrupt_token() { return StopToken{interrupt_seen}; }

std::string interrupt_cause() {
  const int signal = first_signal;
  if (signal == 0 || signal == SIGINT) return "";
  return std::string{"heddle "} + blame_for({Death::Cause::sent_signal, signal}).what.data() + '.';
}

}  // namespace heddle::cli
