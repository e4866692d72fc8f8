#include "runtime/crash.hpp"

#include <boost/stacktrace/stacktrace.hpp>
#include <cstdlib>

namespace heddle {

// Reading debug information for a backtrace takes much stack.
constexpr std::size_t signal_stack_size = std::size_t{1} << 20U;

const void* instruction_in([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  return reinterpret_cast<const void*>(
      static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#else
  return nullptr;
#endif
}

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
  bytes_ = std::make_unique_for_overwrite<std::byte[]>(signal_stack_size);
  const stack_t stack{.ss_sp = bytes_.get(), .ss_flags = 0, .ss_size = signal_stack_size};
  sigaltstack(&stack, &previous_);
}

SignalStack::~SignalStack() { sigaltstack(&previous_, nullptr); }

bool SignalStack::is_in_use(const std::byte* base) {
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) -
             reinterpret_cast<std::uintptr_t>(base) <
         signal_stack_size;
}

std::string backtrace_text() {
  constexpr std::size_t deepest = 24;
  return to_string(boost::stacktrace::stacktrace{1, deepest});
}

}  // namespace heddle
