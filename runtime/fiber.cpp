#include "runtime/fiber.hpp"

#include <sys/mman.h>

#include <boost/context/protected_fixedsize_stack.hpp>
#include <boost/context/stack_traits.hpp>
#include <cstring>

namespace heddle {
namespace {

constexpr std::size_t first_size = std::size_t{1} << 20U;
constexpr std::size_t second_size = std::size_t{256} << 10U;

std::size_t page_size() { return boost::context::stack_traits::page_size(); }

// Only the pages that are used take memory.
boost::context::protected_fixedsize_stack stacks() {
  return {first_size + page_size() + second_size};
}

}  // namespace

Fiber::Fiber()
    : stack_{stacks().allocate()},
      second_top_{top() - first_size - page_size()},
      dirty_{top() - 2 * frames_of_leaves} {
  if (mprotect(second_top_, page_size(), PROT_NONE) != 0) {
    stacks().deallocate(stack_);
    throw std::bad_alloc{};
  }
}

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
  dirty_ = std::max(dirty_, top() - first_size);
  std::fill(dirty_, top(), std::byte{});
  is_new_ = true;
  base_ = top();
  body_ = body;
  argument_ = argument;
  const auto enter = [](boost::context::detail::transfer_t from) {
    auto& self = static_cast<Fiber&>(*static_cast<Context*>(note(from).data));
    self.body_(self.argument_);
  };
  place_ = boost::context::detail::make_fcontext(stack_.sp, first_size, enter);
}

void Fiber::save(Saved& into) const {
  into.place = place_;
  into.is_new = is_new_;
  into.first.assign(dirty_, top());
  into.second.assign(std::min(static_cast<std::byte*>(place_), second_top_), second_top_);
}

void Fiber::restore(const Saved& saved) {
  place_ = saved.place;
  is_new_ = saved.is_new;
  std::fill(dirty_, std::ranges::copy_backward(saved.first, top()).out, std::byte{});
  std::ranges::copy_backward(saved.second, second_top_);
}

}  // namespace heddle
