// How a process comes to end, as only the process itself can see it. It needs only libc, and is
// safe in a signal handler.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>

namespace heddle {

// Those that a program brings on itself, though anyone may send them too.
inline constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
// Those by which a user, a scheduler or a limit on CPU time asks for an end.
inline constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU};

struct Death {
  enum class Cause : std::uint32_t {
    unseen,
    own_signal,   // Raised by its own instruction or call.
    sent_signal,  // By another process, or by the kernel for a limit.
    lost_page,    // The file or the hardware behind a page has failed.
    exit,
    refused_call,  // A library found its arguments wrong, and ends the process.
    failed_call,   // A library ends it for any other reason.
  };

  Cause cause = Cause::unseen;
  std::int32_t number = 0;    // The signal, the status or the library's code.
  std::int32_t shortage = 0;  // As an errno, what the process had just run out of.
};

inline bool is_shortage(int code) {
  return code == ENOMEM || code == ENOSPC || code == EDQUOT || code == EFBIG || code == EMFILE ||
         code == ENFILE;
}

// A stack that cannot grow sets no errno, so this also looks whether any address space is left.
inline int present_shortage() {
  if (is_shortage(errno)) return errno;
  constexpr std::size_t little = std::size_t{256} << 10U;
  void* room = mmap(nullptr, little, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return ENOMEM;
  munmap(room, little);
  return 0;
}

inline Death death_by(const siginfo_t& info) {
  const int signal = info.si_signo;
  bool is_crash = false;
  for (const int one : crash_signals) is_crash = is_crash || one == signal;
  // The kernel's own codes are positive.
  if (!is_crash || (info.si_code <= 0 && info.si_pid != getpid())) {
    return {Death::Cause::sent_signal, signal};
  }
  if (signal == SIGBUS && info.si_code >= BUS_ADRERR && info.si_code <= BUS_MCEERR_AO) {
    return {Death::Cause::lost_page, signal};
  }
  return {Death::Cause::own_signal, signal, present_shortage()};
}

// A handler runs with its signal blocked, which shows an exit that a signal brought about.
inline Death death_by_exit(int status) {
  const int shortage = present_shortage();
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (const int signal : stop_signals) {
    if (sigismember(&blocked, signal) == 1) return {Death::Cause::sent_signal, signal};
  }
  return {Death::Cause::exit, status, shortage};
}

}  // namespace heddle
