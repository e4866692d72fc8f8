// From each call of the hooks to the part of the runtime that answers it.
#include <fmt/format.h>
#include <pthread.h>

#include "base/text.hpp"
#include "frontends/threads/runtime.hpp"
#include "runtime/blame.hpp"

namespace heddle::threads {

using native::Call;

// No exception may pass through the program's own frames.
Word Runtime::serve(native::Request request, const void* caller, Word a, Word b, Word c) {
  Runtime& runtime = *only_;
  Thread& self = *runtime.current_;
  if (self.port == nullptr) {
    return request.call == Call::allocate  ? self.heap.allocate(a, b, c != 0, 0)
           : request.call == Call::size_of ? runtime.answer(self, request, a, b, c)
                                           : 0;
  }
  self.note_call(caller);
  self.steps_in_call = 0;
  Fault trouble;
  try {
    const int own_error = errno;
    const Word result = runtime.answer(self, request, a, b, c);
    runtime.resume(self);
    errno = own_error;
    return result;
  } catch (const std::exception& error) {
    const Blame blame = blame_for_exception();
    trouble =
        blame.is_subjects()
            ? Fault{Fault::Type::unsupported, fmt::format("could not go on: {}", error.what())}
            : Fault{blame.type, fmt::format("could not go on, since heddle {}", blame.what.data())};
  }
  runtime.fail(self, trouble.type, trouble.message);
}

Word Runtime::answer(Thread& self, native::Request request, Word a, Word b, Word c) {
  switch (request.call) {
    case Call::read: access(self, a, b, false, false); break;
    case Call::write: access(self, a, b, true, false); break;
    case Call::read_volatile: access(self, a, b, false, true); break;
    case Call::write_volatile: access(self, a, b, true, true); break;
    case Call::atomic:
      return overrides_ ? changed_atomic(self, request, a, b, c)
                        : asked_atomic(self, request, a, b, c);
    case Call::fence: asked_fence(self, request.order); break;
    case Call::pause: self.has_paused = true; break;
    case Call::allocate: return allocate(self, a, b, c != 0);
    case Call::free: free(self, a, b); break;
    case Call::size_of: {
      const auto* block = block_near(a);
      return block != nullptr && block->bytes.begin == a ? block->bytes.end - a : 0;
    }
    case Call::spawn: return spawn(self, {a, b}, c);
    case Call::join: return join(self, a);
    case Call::detach: return joinable(a) != nullptr ? 0 : EINVAL;
    case Call::finish: self.result = a; depart(self, Departure::finished);
    case Call::exit: exit(self, static_cast<int>(a));
    case Call::at_exit: exit_handlers_.push_back({a, b}); break;
    case Call::at_thread_exit: self.destructors.push_back({a, b}); break;
    case Call::next_exit_handler: return next_destructor(self, true);
    case Call::next_thread_destructor: return next_destructor(self, false);
    case Call::create_key:
    case Call::delete_key:
    case Call::get_key:
    case Call::set_key: return keep_specific(self, request.call, a, b);
    case Call::thread_number: return self.number;
    default: return answer_other(self, request.call, a, b, c);
  }
  return 0;
}

Word Runtime::answer_other(Thread& self, Call call, Word a, Word b, Word c) {
  const auto size = static_cast<std::uint32_t>(b);
  switch (call) {
    case Call::lock: return lock(self, a, b, kind_of(self, a));
    case Call::unlock: return unlock(self, a, kind_of(self, a));
    case Call::lock_spinlock: return lock(self, a, b, PTHREAD_MUTEX_NORMAL);
    case Call::unlock_spinlock: return unlock(self, a, PTHREAD_MUTEX_NORMAL);
    case Call::lock_shared: return lock_rwlock(self, a, b, false);
    case Call::lock_exclusive: return lock_rwlock(self, a, b, true);
    case Call::unlock_rwlock: return unlock_rwlock(self, a);
    case Call::take_semaphore: return take_semaphore(self, a, b);
    case Call::post_semaphore:
      atomic(self, a,
             {.action = Action::add, .order = Order::release, .size = sizeof(int), .operand = {1}});
      break;
      // Without the barrier each thread is its last, so that code which asks does not pass unrun.
    case Call::meet: return override_of(self, Action::barrier).removes() ? 1 : meet(self, a);
    case Call::begin_once: note_guard(self); return begin_once(self, a, size);
    case Call::end_once:
      atomic(self, a,
             {.action = Action::store, .order = Order::release, .size = size, .operand = {2 * c}});
      break;
    case Call::wait: return wait(self, a, b, c);
    case Call::notify:
      access(self, a, sizeof(int), false, false);
      wake(self, a, b);
      break;
    case Call::wait_on_futex: return wait_on_futex(self, a, b, c);
    case Call::wake_futex: return wake_futex(self, a, b);
    case Call::opened: files_.insert({a, reinterpret_cast<native::Close>(b)}); break;
    case Call::closed: files_.erase(a); break;
    case Call::read_clock: return read_clock(self);
    case Call::sleep: sleep_until(self, a); break;
    case Call::random: return static_cast<Word>(self.draw());
    case Call::seed_random:
      self.random_seed = static_cast<unsigned>(a);
      self.is_random_seeded = false;
      break;
    case Call::fail:
      fail(self, Fault::Type::check,
           fmt::format("failed the assertion `{}`",
                       abridged(reinterpret_cast<const char*>(a), 200)));
    case Call::refuse:
      fail(self, Fault::Type::unsupported,
           fmt::format("called {}, which heddle cannot follow", reinterpret_cast<const char*>(a)));
    case Call::record_call:
    case Call::record_return: return record(self, call, a, b, c);
    case Call::run: return reinterpret_cast<Service>(a)(*this, self, b);
    default: break;
  }
  return 0;
}

}  // namespace heddle::threads
