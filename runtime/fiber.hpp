// The stack on which one actor runs. It is reused for every execution, and whatever was running on
// it is abandoned without unwinding.
//
// The engine's part of each step runs on a second stack, beyond a guard page. So the first holds
// only what the actor's own code left there, and equal bytes on it mean equal states.
#pragma once

#include <alloca.h>

#include <algorithm>
#include <boost/context/detail/fcontext.hpp>
#include <boost/context/stack_context.hpp>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace heddle {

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
    // Unlike a jump, the way by `note` ends with a return, so the processor goes on predicting
    // those.
    if (std::exchange(next.is_new_, false)) {
      boost::context::detail::jump_fcontext(next.place_, this);
    } else {
      boost::context::detail::ontop_fcontext(next.place_, this, note);
    }
  }

 protected:
  // Only the one that is entered learns where the other was left. Gives the one that is entered.
  static boost::context::detail::transfer_t note(boost::context::detail::transfer_t from) {
    auto& left = *static_cast<Context*>(from.data);
    left.place_ = from.fctx;
    return {nullptr, left.entered_};
  }

  bool is_new_ = false;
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

  // The next switch to this fiber calls `body`, on a stack of zeros.
  void restart(Body body, void* argument);

  // Calls `work` on the second stack, from code that runs on the first.
  template <class Work>
  [[gnu::always_inline]] auto aside(Work work) {
    __builtin_unwind_init();  // Puts each register that outlasts a call into this frame.
    auto* frame = static_cast<std::byte*>(__builtin_frame_address(0));
    const auto distance = static_cast<std::size_t>(frame - second_top_);
    auto* landing = static_cast<std::byte*>(alloca(distance));
#ifdef __x86_64__
    // The rest of this frame is padding, in which old values would make equal states differ.
    registers_ = frame - 5 * sizeof(void*);
    asm volatile("" : : "r"(landing));
#else
    registers_ = landing + distance;
#endif
    dirty_ = std::min(dirty_, frame - frames_of_leaves);
    return call(work);
  }

  // The frames from there up will not change for as long as they are of interest.
  void ignore_from(const void* frame) { base_ = static_cast<const std::byte*>(frame); }

  // Within `aside`: the registers and the frames of all callers.
  [[nodiscard]] std::span<const std::byte> state() const { return {registers_, base_}; }
  [[nodiscard]] std::span<const std::byte> frames_from(const void* frame) const {
    return {static_cast<const std::byte*>(frame), base_};
  }

  // ThreadSanitizer's own record of a stack cannot be put back.
#ifdef __SANITIZE_THREAD__
  static constexpr bool can_be_saved = false;
#else
  static constexpr bool can_be_saved = true;
#endif
  struct Saved {
    boost::context::detail::fcontext_t place;
    bool is_new;
    std::vector<std::byte> first;
    std::vector<std::byte> second;
  };
  // It is not running, and has either not begun or was left within `aside`.
  void save(Saved& into) const;
  void restore(const Saved& saved);

 private:
  // Room for what lies below the frame that calls `aside`, and may later lie within one.
  static constexpr std::ptrdiff_t frames_of_leaves = 256;

  template <class Work>
  [[gnu::noinline]] static auto call(Work& work) {
    return work();
  }
  [[nodiscard]] std::byte* top() const { return static_cast<std::byte*>(stack_.sp); }

  boost::context::stack_context stack_;
  std::byte* second_top_;
  std::byte* dirty_;  // The first stack has never been used below this.
  const std::byte* registers_ = nullptr;
  const std::byte* base_ = nullptr;
  Body body_ = nullptr;
  void* argument_ = nullptr;
};

}  // namespace heddle
