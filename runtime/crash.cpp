#include "runtime/crash.hpp"

#include <boost/stacktrace/stacktrace.hpp>
#include <cstdlib>

namespace heddle {

void handle_signal(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);
}

SignalStack::SignalStack() {
  // Reading debug information for a backtrace takes much stack.
  constexpr std::size_t size = std::size_t{1} << 20U;
  bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
  const stack_t stack{.ss_sp = bytes_.get(), .ss_flags = 0, .ss_size = size};
  sigaltstack(&stack, &previous_);
}

SignalStack::~SignalStack() { sigaltstack(&previous_, nullptr); }

std::string backtrace_text() {
  constexpr std::size_t deepest = 24;
  return to_string(boost::stacktrace::stacktrace{1, deepest});
}

}  // namespace heddle
