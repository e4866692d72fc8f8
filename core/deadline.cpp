#include "core/deadline.hpp"

#include <atomic>
#include <csignal>

namespace heddle {
namespace {

// A signal belongs to the whole process, so this cannot be anything but global.
std::atomic<bool> interrupt_seen{false};

}  // namespace

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // Under nohup.
    action.sa_handler = [](int) { interrupt_seen = true; };
    sigaction(signal, &action, nullptr);
  }
}

bool interrupted() { return interrupt_seen.load(std::memory_order_relaxed); }

}  // namespace heddle
