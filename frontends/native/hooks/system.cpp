// Clocks, random numbers and futexes, and the calls that the model cannot follow.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include <cerrno>
#include <csignal>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

constexpr Word second = 1'000'000'000;

Word deadline_after(const timespec* duration) {
  return duration == nullptr ? never : from_now | deadline_of(duration);
}

[[gnu::always_inline]] inline long futex(Word address, int operation, Word value,
                                         const timespec* time, Word mask) {
  const int command = operation & FUTEX_CMD_MASK;
  const bool has_mask = command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET;
  if (has_mask ? static_cast<unsigned>(mask) != FUTEX_BITSET_MATCH_ANY : command > FUTEX_WAKE) {
    ask({Call::refuse}, "futex for more than a wait or a wake");
  }
  value = static_cast<unsigned>(value);
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    return static_cast<long>(ask({Call::wake_futex}, address, value));
  }
  const Word error = ask({Call::wait_on_futex}, address, value,
                         has_mask ? deadline_of(time) : deadline_after(time));
  if (error != 0) errno = static_cast<int>(error);
  return error == 0 ? 0 : -1;
}

[[gnu::always_inline]] inline int thread_id() {
  constexpr Word first = 1'000'000;
  return static_cast<int>(first + ask({Call::thread_number}));
}

[[gnu::always_inline]] inline timespec now() {
  const Word time = ask({Call::read_clock});
  return {static_cast<std::time_t>(time / second), static_cast<long>(time % second)};
}

[[gnu::always_inline]] inline int sleep_until(Word deadline) {
  return static_cast<int>(ask({Call::sleep}, deadline));
}

}  // namespace

HEDDLE_HOOK(long, syscall, long number, Word a, Word b, Word c, Word d, Word e, Word f) {
  if (!is_modelled()) {
    if (number == SYS_futex) before(Activity::change);
    const TimedWait wait{number == SYS_futex && d != 0};
    return next_syscall()(number, a, b, c, d, e, f);
  }
  if (number == SYS_gettid) return thread_id();
  if (number != SYS_futex) ask({Call::refuse}, "syscall for more than futex and gettid");
  return futex(a, static_cast<int>(b), c, reinterpret_cast<const timespec*>(d), f);
}
HEDDLE_HOOK(int, gettid, void) { return is_modelled() ? thread_id() : next_gettid()(); }
HEDDLE_HOOK(int, sched_getcpu, void) { return is_modelled() ? 0 : next_sched_getcpu()(); }

#define HEDDLE_YIELD(name)                                                         \
  HEDDLE_HOOK(int, name, void) {                                                   \
    return is_modelled() ? static_cast<int>(ask({Call::pause})) : next_##name()(); \
  }
HEDDLE_YIELD(sched_yield)
HEDDLE_YIELD(thrd_yield)

HEDDLE_HOOK(int, clock_gettime, clockid_t clock, timespec* time) {
  if (!is_modelled()) return next_clock_gettime()(clock, time);
  *time = now();
  return 0;
}
HEDDLE_HOOK(int, timespec_get, timespec* time, int base) {
  if (!is_modelled()) return next_timespec_get()(time, base);
  *time = now();
  return base;
}
HEDDLE_HOOK(int, gettimeofday, timeval* time, void* zone) {
  if (!is_modelled() || time == nullptr) return next_gettimeofday()(time, zone);
  const timespec exact = now();
  *time = {exact.tv_sec, exact.tv_nsec / 1000};
  return 0;
}
HEDDLE_HOOK(std::time_t, time, std::time_t* copy) {
  if (!is_modelled()) return next_time()(copy);
  return copy == nullptr ? now().tv_sec : *copy = now().tv_sec;
}
HEDDLE_HOOK(Word, clock, void) {
  return is_modelled() ? ask({Call::read_clock}) / 1000 : next_clock()();
}

#define HEDDLE_SLEEP(name, deadline, arguments, ...) \
  HEDDLE_HOOK(int, name, __VA_ARGS__) {              \
    if (is_modelled()) return sleep_until(deadline); \
    const TimedWait wait;                            \
    return next_##name() arguments;                  \
  }
HEDDLE_SLEEP(sleep, from_now | seconds * second, (seconds), unsigned seconds)
HEDDLE_SLEEP(usleep, from_now | micros * Word{1000}, (micros), unsigned micros)
HEDDLE_SLEEP(nanosleep, deadline_after(time), (time, left), const timespec* time, timespec* left)
HEDDLE_SLEEP(thrd_sleep, deadline_after(time), (time, left), const timespec* time, timespec* left)
HEDDLE_SLEEP(clock_nanosleep, flags == TIMER_ABSTIME ? deadline_of(time) : deadline_after(time),
             (clock, flags, time, left), clockid_t clock, int flags, const timespec* time,
             timespec* left)

#define HEDDLE_RANDOM(draw, seed)                                                                 \
  HEDDLE_HOOK(Word, draw, void) { return is_modelled() ? ask({Call::random}) : next_##draw()(); } \
  HEDDLE_HOOK(void, seed, unsigned value) {                                                       \
    if (!is_modelled()) return next_##seed()(value);                                              \
    ask({Call::seed_random}, value);                                                              \
  }
HEDDLE_RANDOM(rand, srand)
HEDDLE_RANDOM(random, srandom)

// What an execution leaves open is closed before the next.
HEDDLE_HOOK(int, fclose, Word stream) {
  if (is_modelled()) ask({Call::closed}, stream);
  return next_fclose()(stream);
}
HEDDLE_HOOK(int, close, Word descriptor) {
  if (is_modelled()) ask({Call::closed}, static_cast<int>(descriptor));
  return next_close()(descriptor);
}
#define HEDDLE_OPEN(File, name, failure, close)                                        \
  HEDDLE_HOOK(File, name, Word a, Word b, Word c) {                                    \
    const File file = next_##name()(a, b, c);                                          \
    if (file != (failure) && is_modelled()) ask({Call::opened}, file, next_##close()); \
    return file;                                                                       \
  }
HEDDLE_OPEN(Word, fopen, 0, fclose)
HEDDLE_OPEN(Word, fopen64, 0, fclose)
HEDDLE_OPEN(Word, tmpfile, 0, fclose)
HEDDLE_OPEN(int, open, -1, close)
HEDDLE_OPEN(int, open64, -1, close)
// The stream takes the descriptor over.
HEDDLE_HOOK(Word, fdopen, int descriptor, const char* mode) {
  const Word stream = next_fdopen()(descriptor, mode);
  if (stream != 0 && is_modelled()) ask({Call::closed}, descriptor);
  return stream;
}

// Each of these has at most six arguments, all in the registers for integers.
#define HEDDLE_REFUSED_IF(name, condition, what)                            \
  HEDDLE_HOOK(Word, name, Word a, Word b, Word c, Word d, Word e, Word f) { \
    if (is_modelled() && (condition)) ask({Call::refuse}, what);            \
    return next_##name()(a, b, c, d, e, f);                                 \
  }
#define HEDDLE_REFUSED(name) HEDDLE_REFUSED_IF(name, true, #name)
HEDDLE_REFUSED(fork)
HEDDLE_REFUSED(system)
HEDDLE_REFUSED(popen)
HEDDLE_REFUSED(posix_spawn)
HEDDLE_REFUSED(posix_spawnp)
HEDDLE_REFUSED(execv)
HEDDLE_REFUSED(execve)
HEDDLE_REFUSED(execvp)
HEDDLE_REFUSED(socket)
HEDDLE_REFUSED(socketpair)
HEDDLE_REFUSED(pipe)
HEDDLE_REFUSED(pipe2)
HEDDLE_REFUSED(eventfd)
HEDDLE_REFUSED(epoll_create)
HEDDLE_REFUSED(epoll_create1)
HEDDLE_REFUSED(timerfd_create)
HEDDLE_REFUSED(timer_create)
HEDDLE_REFUSED(setitimer)
HEDDLE_REFUSED(alarm)
HEDDLE_REFUSED(pause)
HEDDLE_REFUSED(sigwait)
HEDDLE_REFUSED(sigsuspend)
HEDDLE_REFUSED(sigaltstack)
HEDDLE_REFUSED(kill)
HEDDLE_REFUSED(pthread_kill)
HEDDLE_REFUSED(pthread_cancel)
HEDDLE_REFUSED(pthread_tryjoin_np)
HEDDLE_REFUSED(pthread_timedjoin_np)
HEDDLE_REFUSED(sem_open)
HEDDLE_REFUSED(shmat)
HEDDLE_REFUSED(mprotect)
HEDDLE_REFUSED(dlopen)
HEDDLE_REFUSED(swapcontext)
HEDDLE_REFUSED(setcontext)
HEDDLE_REFUSED(flockfile)
HEDDLE_REFUSED(ftrylockfile)
HEDDLE_REFUSED(getrandom)
HEDDLE_REFUSED(getentropy)
HEDDLE_REFUSED_IF(_ZNSt13random_device9_M_getvalEv, true, "std::random_device")
HEDDLE_REFUSED_IF(_ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv, true,
                  "a function that makes a future ready at its thread's exit")
HEDDLE_REFUSED_IF(__kmpc_global_thread_num, true, "OpenMP")

// Clang calls libatomic for an atomic that it cannot prove aligned. Larger ones take its mutexes.
#define HEDDLE_UNSEEN_ATOMIC(name)                       \
  HEDDLE_REFUSED_IF(name, a <= 16 && (a & (a - 1)) == 0, \
                    #name " for an atomic that may be unaligned")
HEDDLE_UNSEEN_ATOMIC(__atomic_load)
HEDDLE_UNSEEN_ATOMIC(__atomic_store)
HEDDLE_UNSEEN_ATOMIC(__atomic_exchange)
HEDDLE_UNSEEN_ATOMIC(__atomic_compare_exchange)

// Its child may not return from a function, as that of fork may.
HEDDLE_EXPORT(Word, vfork, void) {
  if (is_modelled()) ask({Call::refuse}, "vfork");
  return next_fork()(0, 0, 0, 0, 0, 0);
}

// No signal is ever sent, so to ignore or block one changes nothing. heddle's own must still come.
#define HEDDLE_SIGNAL(name)                                                                       \
  HEDDLE_HOOK(sighandler_t, name, int number, sighandler_t handler) {                             \
    if (!is_modelled()) return next_##name()(number, handler);                                    \
    if (handler != SIG_IGN && handler != SIG_DFL) ask({Call::refuse}, "signal to set a handler"); \
    return SIG_DFL;                                                                               \
  }
HEDDLE_SIGNAL(signal)
HEDDLE_SIGNAL(__sysv_signal)
HEDDLE_HOOK(int, sigaction, int number, const struct sigaction* action, struct sigaction* old) {
  if (!is_modelled()) return next_sigaction()(number, action, old);
  if (action != nullptr && action->sa_handler != SIG_IGN && action->sa_handler != SIG_DFL) {
    ask({Call::refuse}, "sigaction to set a handler");
  }
  if (old != nullptr) *old = {};
  return 0;
}
#define HEDDLE_MASK(name)                                           \
  HEDDLE_HOOK(int, name, int how, const void* mask, void* old) {    \
    return next_##name()(how, is_modelled() ? nullptr : mask, old); \
  }
HEDDLE_MASK(sigprocmask)
HEDDLE_MASK(pthread_sigmask)

}  // namespace heddle::native
