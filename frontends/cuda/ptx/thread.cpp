#include "frontends/cuda/ptx/thread.hpp"

#include <algorithm>
#include <cstring>

namespace heddle::ptx {
namespace {

constexpr std::size_t most_frames = 1024;
constexpr std::size_t most_local_bytes = std::size_t{512} << 10U;  // As on a GPU.

}  // namespace

void Thread::start(const Function& kernel, std::span<const std::byte> arguments) {
  arguments_ = arguments;
  frames_.clear();
  local_.clear();
  push(kernel, nullptr);
}

// No other register is read before it is written.
void Thread::push(const Function& function, const Instruction* call) {
  const std::size_t first =
      frames_.empty() ? 0 : frames_.back().first_register + frames_.back().function->registers;
  frames_.push_back({&function, call, first, static_cast<std::uint32_t>(local_.size())});
  if (all_registers_.size() < first + function.registers)
    all_registers_.resize(first + function.registers);
  local_.resize(local_.size() + function.local_size);
  bind();
  for (const Operand unset : function.flow->live_at(0)) set(unset, 0);
  set(frame_base, frames_.back().first_local);
  next = function.code.data();
}

void Thread::bind() {
  registers_ = &all_registers_[frames_.back().first_register];
  banks_ = {registers_, function().constants.data()};
}

bool Thread::enter(const Function& callee, const Instruction& call) {
  if (frames_.size() == most_frames || local_.size() + callee.local_size > most_local_bytes)
    return fail(call, Trouble::deep_calls);
  const Frame caller = frames_.back();
  const auto& given = caller.function->calls[call.target].arguments;
  if (callee.definition.is_kernel || given.size() != callee.parameters.size())
    return fail(call, Trouble::bad_jump);
  push(callee, &call);
  for (std::size_t n = 0; n < given.size(); ++n) {
    std::memcpy(in_frame(callee.parameters[n].offset),
                &local_[caller.first_local + given[n].offset],
                std::min(given[n].size, callee.parameters[n].size));
  }
  return true;
}

bool Thread::leave() {
  if (frames_.size() == 1) return exit();
  const Frame callee = frames_.back();
  frames_.pop_back();
  const auto& wanted = function().calls[callee.call->target].results;
  const auto& results = callee.function->results;
  for (std::size_t n = 0; n < std::min(wanted.size(), results.size()); ++n) {
    std::memcpy(in_frame(wanted[n].offset), &local_[callee.first_local + results[n].offset],
                std::min(wanted[n].size, results[n].size));
  }
  local_.resize(callee.first_local);
  bind();
  next = callee.call + 1;
  return true;
}

Hash Thread::hash() const {
  Hash hash;
  const Instruction* at = next;
  for (auto frame = frames_.rbegin(); frame != frames_.rend(); at = frame++->call) {
    hash.add(reinterpret_cast<Word>(at));
    for (const Operand live : frame->function->flow->live_at(frame->function->index_of(at)))
      hash.add(all_registers_[frame->first_register + live]);
  }
  return hash.add_bytes(local_);
}

}  // namespace heddle::ptx
