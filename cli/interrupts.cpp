#include "cli/interrupts.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "heddle/verdict.hpp"

namespace heddle::cli {
namespace {

// A signal belongs to the whole process, so this cannot be anything but global.
std::atomic<bool> interrupt_seen{false};

}  // namespace

void catch_interrupts() {
  // A user's property or spec may loop, and never look at a deadline.
  constexpr unsigned seconds_to_stop = 30;
  std::signal(SIGALRM, [](int) { std::_Exit(static_cast<int>(Verdict::inconclusive)); });
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int) {
      if (!interrupt_seen.exchange(true)) alarm(seconds_to_stop);
    };
    sigaction(signal, &action, nullptr);
  }
}

StopToken interrupt_token() { return StopToken{interrupt_seen}; }

}  // namespace heddle::cli
