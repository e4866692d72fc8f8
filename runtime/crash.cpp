#include "runtime/crash.hpp"

#include <boost/stacktrace/stacktrace.hpp>

namespace heddle {

const char* crash_description(int signal) {
  switch (signal) {
    case SIGSEGV: return "crashed with a segmentation fault";
    case SIGBUS: return "crashed with a bus error";
    case SIGFPE: return "crashed with an arithmetic error";
    case SIGABRT: return "aborted";
    default: return "crashed with an illegal instruction";
  }
}

void handle_signal(int signal, void (*handler)(int)) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(signal, &action, nullptr);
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
