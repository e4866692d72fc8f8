// Locks, and the other ways in which threads wait for each other.
#include <pthread.h>
#include <threads.h>

#include <cerrno>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

// How each family of functions reports an errno.
int as_posix(Word error) { return static_cast<int>(error); }
int as_c11(Word error) {
  return error == 0           ? thrd_success
         : error == EBUSY     ? thrd_busy
         : error == ETIMEDOUT ? thrd_timedout
                              : thrd_error;
}
int as_semaphore(Word error) {
  if (error == 0) return 0;
  errno = error == EBUSY ? EAGAIN : static_cast<int>(error);
  return -1;
}

template <class Function>
[[gnu::always_inline]] inline void do_once(void* flag, Function function) {
  if (ask({Call::begin_once}, flag, sizeof(int)) == 0) return;
  try {
    function();
  } catch (...) {
    ask({Call::end_once}, flag, sizeof(int), false);
    throw;
  }
  ask({Call::end_once}, flag, sizeof(int), true);
}

}  // namespace

#define HEDDLE_CALL(name, as, call, second, activity)                \
  HEDDLE_HOOK(int, name, void* object) {                             \
    if (is_modelled()) return as(ask({Call::call}, object, second)); \
    before(Activity::activity);                                      \
    const Synchronising with_others{object};                         \
    return next_##name()(object);                                    \
  }
#define HEDDLE_TIMED(name, as, call)                                             \
  HEDDLE_HOOK(int, name, void* object, const timespec* until) {                  \
    if (is_modelled()) return as(ask({Call::call}, object, deadline_of(until))); \
    const TimedWait wait;                                                        \
    const Synchronising with_others{object};                                     \
    return next_##name()(object, until);                                         \
  }
#define HEDDLE_CLOCKED(name, as, call)                                           \
  HEDDLE_HOOK(int, name, void* object, clockid_t clock, const timespec* until) { \
    if (is_modelled()) return as(ask({Call::call}, object, deadline_of(until))); \
    const TimedWait wait;                                                        \
    const Synchronising with_others{object};                                     \
    return next_##name()(object, clock, until);                                  \
  }
#define HEDDLE_LOCK(prefix, suffix, as, call)               \
  HEDDLE_CALL(prefix##suffix, as, call, never, change)      \
  HEDDLE_CALL(prefix##try##suffix, as, call, at_once, look) \
  HEDDLE_TIMED(prefix##timed##suffix, as, call)             \
  HEDDLE_CLOCKED(prefix##clock##suffix, as, call)

HEDDLE_LOCK(pthread_mutex_, lock, as_posix, lock)
HEDDLE_LOCK(pthread_rwlock_, rdlock, as_posix, lock_shared)
HEDDLE_LOCK(pthread_rwlock_, wrlock, as_posix, lock_exclusive)
HEDDLE_LOCK(sem_, wait, as_semaphore, take_semaphore)
HEDDLE_CALL(pthread_mutex_unlock, as_posix, unlock, 0, change)
HEDDLE_CALL(pthread_rwlock_unlock, as_posix, unlock_rwlock, 0, change)
HEDDLE_CALL(sem_post, as_semaphore, post_semaphore, 0, change)
HEDDLE_CALL(pthread_spin_lock, as_posix, lock_spinlock, never, change)
HEDDLE_CALL(pthread_spin_trylock, as_posix, lock_spinlock, at_once, look)
HEDDLE_CALL(pthread_spin_unlock, as_posix, unlock_spinlock, 0, change)
HEDDLE_CALL(mtx_lock, as_c11, lock, never, change)
HEDDLE_CALL(mtx_trylock, as_c11, lock, at_once, look)
HEDDLE_TIMED(mtx_timedlock, as_c11, lock)
HEDDLE_CALL(mtx_unlock, as_c11, unlock, 0, change)
HEDDLE_CALL(pthread_cond_signal, as_posix, notify, 1, change)
HEDDLE_CALL(pthread_cond_broadcast, as_posix, notify, never, change)
HEDDLE_CALL(cnd_signal, as_c11, notify, 1, change)
HEDDLE_CALL(cnd_broadcast, as_c11, notify, never, change)

#define HEDDLE_WAIT(prefix, as)                                                              \
  HEDDLE_HOOK(int, prefix##wait, void* condition, void* mutex) {                             \
    if (is_modelled()) return as(ask({Call::wait}, condition, mutex, never));                \
    before(Activity::change);                                                                \
    const Synchronising with_others{mutex};                                                  \
    return next_##prefix##wait()(condition, mutex);                                          \
  }                                                                                          \
  HEDDLE_HOOK(int, prefix##timedwait, void* condition, void* mutex, const timespec* until) { \
    if (is_modelled()) return as(ask({Call::wait}, condition, mutex, deadline_of(until)));   \
    const TimedWait wait;                                                                    \
    const Synchronising with_others{mutex};                                                  \
    return next_##prefix##timedwait()(condition, mutex, until);                              \
  }
HEDDLE_WAIT(pthread_cond_, as_posix)
HEDDLE_WAIT(cnd_, as_c11)
HEDDLE_HOOK(int, pthread_cond_clockwait, void* condition, void* mutex, clockid_t clock,
            const timespec* until) {
  if (is_modelled()) return as_posix(ask({Call::wait}, condition, mutex, deadline_of(until)));
  const TimedWait wait;
  const Synchronising with_others{mutex};
  return next_pthread_cond_clockwait()(condition, mutex, clock, until);
}

// To destroy an object is to write it, so a thread that may still use it is in a race.
#define HEDDLE_DESTROY(name)                                    \
  HEDDLE_HOOK(int, name, void* object) {                        \
    if (is_modelled()) ask({Call::write}, object, sizeof(int)); \
    return next_##name()(object);                               \
  }
HEDDLE_DESTROY(pthread_mutex_destroy)
HEDDLE_DESTROY(pthread_cond_destroy)
HEDDLE_DESTROY(pthread_rwlock_destroy)
HEDDLE_DESTROY(sem_destroy)
HEDDLE_DESTROY(mtx_destroy)
HEDDLE_DESTROY(cnd_destroy)

// Under the model, these objects keep their state in their first word.
[[gnu::always_inline]] inline static int set_first_word(unsigned* object, unsigned value) {
  ask({Call::write}, object, sizeof value);
  *object = value;
  return 0;
}
HEDDLE_HOOK(int, pthread_spin_init, unsigned* lock, int shared) {
  return is_modelled() ? set_first_word(lock, 0) : next_pthread_spin_init()(lock, shared);
}
HEDDLE_HOOK(int, sem_init, unsigned* semaphore, int shared, unsigned value) {
  return is_modelled() ? set_first_word(semaphore, value)
                       : next_sem_init()(semaphore, shared, value);
}
HEDDLE_HOOK(int, sem_getvalue, unsigned* semaphore, int* value) {
  if (!is_modelled()) return next_sem_getvalue()(semaphore, value);
  *value = static_cast<int>(ask({Call::atomic, sizeof *semaphore, Action::load}, semaphore));
  return 0;
}
HEDDLE_HOOK(int, pthread_barrier_init, unsigned* barrier, const void* attributes, unsigned count) {
  if (!is_modelled()) return next_pthread_barrier_init()(barrier, attributes, count);
  return count == 0 ? EINVAL : set_first_word(barrier, count);
}
HEDDLE_HOOK(int, pthread_barrier_destroy, unsigned* barrier) {
  return is_modelled() ? set_first_word(barrier, 0) : next_pthread_barrier_destroy()(barrier);
}
HEDDLE_HOOK(int, pthread_barrier_wait, void* barrier) {
  if (is_modelled()) return ask({Call::meet}, barrier) != 0 ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
  before(Activity::change);
  const Synchronising with_others{barrier};
  return next_pthread_barrier_wait()(barrier);
}

HEDDLE_HOOK(int, pthread_once, void* flag, void (*function)()) {
  if (!is_modelled()) return next_pthread_once()(flag, function);
  do_once(flag, function);
  return 0;
}
HEDDLE_HOOK(void, call_once, void* flag, void (*function)()) {
  is_modelled() ? do_once(flag, function) : next_call_once()(flag, function);
}

// The compiler's own code looks at a guard's first byte. The second says who is to construct.
HEDDLE_HOOK(int, __cxa_guard_acquire, char* guard) {
  return is_modelled() ? static_cast<int>(ask({Call::begin_once}, guard + 1, 1))
                       : next___cxa_guard_acquire()(guard);
}
HEDDLE_HOOK(void, __cxa_guard_release, char* guard) {
  if (!is_modelled()) return next___cxa_guard_release()(guard);
  ask({Call::atomic, 1, Action::store, Order::release}, guard, 1);
  ask({Call::end_once}, guard + 1, 1, true);
}
HEDDLE_HOOK(void, __cxa_guard_abort, char* guard) {
  if (!is_modelled()) return next___cxa_guard_abort()(guard);
  ask({Call::end_once}, guard + 1, 1, false);
}

}  // namespace heddle::native
