// What a runner needs to outlive, or at least describe, a protocol that crashes.
#pragma once

#include <csignal>
#include <cstddef>
#include <memory>
#include <string>

#include "runtime/blame.hpp"

namespace heddle {

// The handler runs on the thread's SignalStack, and need not return.
void handle_signal(int signal, void (*handler)(int, siginfo_t*, void*));

// Where a handler's signal came, or null on a processor that heddle does not know.
const void* instruction_in(const void* context);

// Ends the process as if the signal had no handler.
[[noreturn]] void die_of(int signal);

// Lets this thread handle a signal even when its own stack has overflowed.
class SignalStack {
 public:
  SignalStack();
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;
  ~SignalStack();

  [[nodiscard]] const std::byte* base() const { return bytes_.get(); }
  // Whether the caller runs on the one that has this base. That need not exist any more.
  static bool is_in_use(const std::byte* base);

 private:
  std::unique_ptr<std::byte[]> bytes_;
  stack_t previous_{};
};

// The callers of this function, one a line.
std::string backtrace_text();

}  // namespace heddle
