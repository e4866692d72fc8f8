// A stack of its own, with a guard page, on which one actor runs. It is reused for every execution,
// and whatever was running on it is abandoned without unwinding.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>

namespace heddle::model {

// It uses Boost's bare switch, since boost::context::fiber unwinds by exception when it is dropped.
class Fiber {
 public:
  using Body = void (*)(void* argument);

  Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // The next `resume` calls `body`.
  void restart(Body body, void* argument);

  // Runs the fiber until it yields or its body returns.
  void resume() { own_ = boost::context::detail::jump_fcontext(own_, this).fctx; }
  void yield() { caller_ = boost::context::detail::jump_fcontext(caller_, nullptr).fctx; }
  [[noreturn]] void abandon();

 private:
  boost::context::stack_context stack_;
  boost::context::detail::fcontext_t own_ = nullptr;
  boost::context::detail::fcontext_t caller_ = nullptr;
  Body body_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace heddle::model
