// How threads and the program begin and end, with their thread-local data.
#include <pthread.h>
#include <threads.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string_view>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

using Destructor = void (*)(void*);

// It unwinds the stack, as pthread_exit does.
struct ThreadExit {
  Word result;
};

void run_each(Call next) {
  while (const Word function = ask({next})) {
    reinterpret_cast<Destructor>(function)(reinterpret_cast<void*>(hooks.running->second));
  }
}

template <class Result>
[[gnu::always_inline]] inline int join(pthread_t thread, Result* result) {
  const auto error = static_cast<int>(ask({Call::join}, thread));
  const Word returned = hooks.running->second;
  if (error != 0 || result == nullptr) return error;
  ask({Call::write}, result, sizeof(Result));
  *result = static_cast<Result>(returned);
  return 0;
}

// The runtime writes the handle, before the new thread can look at it.
[[gnu::always_inline]] inline int spawn(pthread_t* thread, Word function, Word argument,
                                        bool is_detached) {
  ask({Call::write}, thread, sizeof *thread);
  hooks.running->second = is_detached ? 1 : 0;
  return static_cast<int>(ask({Call::spawn}, function, argument, thread));
}

struct ObservedStart {
  Word (*function)(Word);
  Word argument;
};

// pthread_exit unwinds the stack, so this is the thread's end however that comes.
Word run_observed(ObservedStart* given) {
  struct End {
    ~End() { observe(Sync::end, pthread_self()); }
  } const end;
  const ObservedStart start = *given;
  observe(Sync::enter, given);
  std::free(given);
  return start.function(start.argument);
}

}  // namespace

void run_thread(Context* self, Word function, Word argument) noexcept {
  hooks.running = self;
  errno = 0;
  Word result = 0;
  try {
    result = reinterpret_cast<Word (*)(Word)>(function)(argument);
  } catch (const ThreadExit& exit) {
    result = exit.result;
  }
  run_each(Call::next_thread_destructor);
  ask({Call::finish}, result);
}

void exit_under_the_model(int status) {
  run_each(Call::next_exit_handler);
  ask({Call::exit}, status);
}

HEDDLE_HOOK(int, pthread_create, pthread_t* thread, const pthread_attr_t* attributes, Word function,
            Word argument) {
  if (!is_modelled()) {
    before(Activity::change);
    const bool is_observed =
        hooks.observer != nullptr && hooks.observer->follows(__builtin_return_address(0));
    if (!is_observed) return next_pthread_create()(thread, attributes, function, argument);
    auto* start = static_cast<ObservedStart*>(std::malloc(sizeof(ObservedStart)));
    if (start == nullptr) return EAGAIN;
    *start = {reinterpret_cast<Word (*)(Word)>(function), argument};
    observe(Sync::fork, start);
    return next_pthread_create()(thread, attributes, word_of(run_observed), word_of(start));
  }
  int state = PTHREAD_CREATE_JOINABLE;
  if (attributes != nullptr) pthread_attr_getdetachstate(attributes, &state);
  return spawn(thread, function, argument, state == PTHREAD_CREATE_DETACHED);
}
HEDDLE_HOOK(int, thrd_create, pthread_t* thread, Word function, Word argument) {
  return is_modelled() ? spawn(thread, function, argument, false)
                       : next_thrd_create()(thread, function, argument);
}

HEDDLE_HOOK(int, pthread_join, pthread_t thread, Word* result) {
  if (is_modelled()) return join(thread, result);
  const int error = next_pthread_join()(thread, result);
  observe(Sync::acquire, thread);
  return error;
}
HEDDLE_HOOK(int, thrd_join, pthread_t thread, int* result) {
  if (!is_modelled()) return next_thrd_join()(thread, result);
  return join(thread, result) == 0 ? thrd_success : thrd_error;
}

HEDDLE_HOOK(int, pthread_detach, pthread_t thread) {
  return is_modelled() ? static_cast<int>(ask({Call::detach}, thread))
                       : next_pthread_detach()(thread);
}
HEDDLE_HOOK(int, thrd_detach, pthread_t thread) {
  if (!is_modelled()) return next_thrd_detach()(thread);
  return ask({Call::detach}, thread) == 0 ? thrd_success : thrd_error;
}

HEDDLE_HOOK(void, pthread_exit, Word result) {
  if (is_modelled()) throw ThreadExit{result};
  next_pthread_exit()(result);
}
HEDDLE_HOOK(void, thrd_exit, int result) {
  if (is_modelled()) throw ThreadExit{word_of(result)};
  next_thrd_exit()(result);
}

// Fortran's STOP comes here from its library.
HEDDLE_HOOK(void, exit, int status) {
  hooks.running != nullptr ? exit_under_the_model(status) : next_exit()(status);
}
#define HEDDLE_QUICK_EXIT(name)                   \
  HEDDLE_HOOK(void, name, int status) {           \
    if (is_modelled()) ask({Call::exit}, status); \
    next_##name()(status);                        \
  }
HEDDLE_QUICK_EXIT(_exit)
HEDDLE_QUICK_EXIT(_Exit)
HEDDLE_QUICK_EXIT(quick_exit)

HEDDLE_HOOK(int, __cxa_atexit, Destructor function, void* argument, void* module) {
  return is_modelled() ? static_cast<int>(ask({Call::at_exit}, function, argument))
                       : next___cxa_atexit()(function, argument, module);
}
HEDDLE_HOOK(int, __cxa_thread_atexit_impl, Destructor function, void* argument, void* module) {
  return is_modelled() ? static_cast<int>(ask({Call::at_thread_exit}, function, argument))
                       : next___cxa_thread_atexit_impl()(function, argument, module);
}

// C11's functions have the same results as POSIX's when they succeed.
#define HEDDLE_KEYS(create, remove, get, set)                                                     \
  HEDDLE_HOOK(int, create, pthread_key_t* key, Destructor destructor) {                           \
    if (!is_modelled()) return next_##create()(key, destructor);                                  \
    ask({Call::write}, key, sizeof *key);                                                         \
    *key = static_cast<pthread_key_t>(ask({Call::create_key}, destructor));                       \
    return 0;                                                                                     \
  }                                                                                               \
  HEDDLE_HOOK(int, remove, pthread_key_t key) {                                                   \
    return is_modelled() ? static_cast<int>(ask({Call::delete_key}, key)) : next_##remove()(key); \
  }                                                                                               \
  HEDDLE_HOOK(Word, get, pthread_key_t key) {                                                     \
    return is_modelled() ? ask({Call::get_key}, key) : next_##get()(key);                         \
  }                                                                                               \
  HEDDLE_HOOK(int, set, pthread_key_t key, Word value) {                                          \
    return is_modelled() ? static_cast<int>(ask({Call::set_key}, key, value))                     \
                         : next_##set()(key, value);                                              \
  }
HEDDLE_KEYS(pthread_key_create, pthread_key_delete, pthread_getspecific, pthread_setspecific)
HEDDLE_KEYS(tss_create, tss_delete, tss_get, tss_set)

HEDDLE_HOOK(void, __assert_fail, const char* assertion, const char* file, unsigned line,
            const char* function) {
  if (is_modelled()) ask({Call::fail}, assertion);
  if (Round* round = hooks.round) {
    std::string_view{assertion}.copy(round->assertion.data(), round->assertion.size() - 1);
    round->instruction = __builtin_return_address(0);
  }
  next___assert_fail()(assertion, file, line, function);
}

}  // namespace heddle::native
