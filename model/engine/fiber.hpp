// A stack of its own, with a guard page, on which one actor runs. It is reused for every execution,
// and whatever was running on it is abandoned without unwinding.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace heddle::model {

// Where a thread of control was left. It uses Boost's bare switch, since boost::context::fiber
// unwinds by exception when it is dropped.
class Context {
 public:
  // Leaves this one, which is running, until something switches back to it.
  void switch_to(Context& next) {
    entered_ = &next;
#ifdef __SANITIZE_THREAD__
    sanitizer_fiber_ = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(next.sanitizer_fiber_, 0);
#endif
    note(boost::context::detail::jump_fcontext(next.place_, this));
  }

 protected:
  // Only the one that is entered learns where the other was left. Returns the one that is entered.
  static Context& note(boost::context::detail::transfer_t from) {
    auto& left = *static_cast<Context*>(from.data);
    left.place_ = from.fctx;
    return *left.entered_;
  }

  boost::context::detail::fcontext_t place_ = nullptr;
#ifdef __SANITIZE_THREAD__
  void* sanitizer_fiber_ = nullptr;  // ThreadSanitizer keeps a call stack for each.
#endif

 private:
  Context* entered_ = nullptr;
};

class Fiber : public Context {
 public:
  // It never returns, but ends by switching away.
  using Body = void (*)(void* argument);

  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // The next switch to this fiber calls `body`.
  void restart(Body body, void* argument);

 private:
  boost::context::stack_context stack_;
  Body body_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace heddle::model
