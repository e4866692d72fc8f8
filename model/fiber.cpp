#include "model/fiber.hpp"

#include <boost/context/protected_fixedsize_stack.hpp>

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
    auto& self = static_cast<Fiber&>(note(from));
    self.body_(self.argument_);
  };
  place_ = boost::context::detail::make_fcontext(stack_.sp, stack_.size, enter);
}

}  // namespace heddle::model
