#include "model/engine/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

namespace heddle::model {
namespace {

// Only the pages that are used take memory.
boost::context::protected_fixedsize_stack stacks() { return {std::size_t{1} << 20U}; }

}  // namespace

Fiber::Fiber() : stack_{stacks().allocate()} {}

Fiber::~Fiber() {
#ifdef __SANITIZE_THREAD__
  if (sanitizer_fiber_ != nullptr) __tsan_destroy_fiber(sanitizer_fiber_);
#endif
  stacks().deallocate(stack_);
}

void Fiber::restart(Body body, void* argument) {
#ifdef __SANITIZE_THREAD__
  if (sanitizer_fiber_ != nullptr) __tsan_destroy_fiber(sanitizer_fiber_);
  sanitizer_fiber_ = __tsan_create_fiber(0);
#endif
  body_ = body;
  argument_ = argument;
  const auto enter = [](boost::context::detail::transfer_t from) {
    auto& self = static_cast<Fiber&>(note(from));
    self.body_(self.argument_);
  };
  place_ = boost::context::detail::make_fcontext(stack_.sp, stack_.size, enter);
}

}  // namespace heddle::model
