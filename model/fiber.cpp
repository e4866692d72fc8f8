#include "model/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdlib>

namespace heddle::model {
namespace {

// Only the pages that are used take memory.
boost::context::protected_fixedsize_stack stacks() { return {std::size_t{1} << 20U}; }

}  // namespace

Fiber::Fiber() : stack_{stacks().allocate()} {}

Fiber::~Fiber() { stacks().deallocate(stack_); }

void Fiber::restart(Body body, void* argument) {
  body_ = body;
  argument_ = argument;
  const auto enter = [](boost::context::detail::transfer_t from) {
    auto& self = *static_cast<Fiber*>(from.data);
    self.caller_ = from.fctx;
    self.body_(self.argument_);
    self.abandon();
  };
  own_ = boost::context::detail::make_fcontext(stack_.sp, stack_.size, enter);
}

void Fiber::abandon() {
  yield();
  std::abort();  // Nothing resumes it before a restart.
}

}  // namespace heddle::model
