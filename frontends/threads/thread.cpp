#include "frontends/threads/thread.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace heddle::threads {
namespace {

// Each half of a word has a weight of its own, so that changes in high bits do not cancel.
constexpr Word page_size = 4096;
constexpr auto weights = [] {
  std::array<Word, page_size / sizeof(std::uint32_t)> all{};
  Random random{0};
  for (Word& weight : all) weight = random.next() | 1U;
  return all;
}();

Word weight_of_page(Word address) { return Random{address / page_size}.next() | 1U; }

Word weighed(Word address, Word value) {
  const Word* weight = &weights[address % page_size / sizeof(std::uint32_t)];
  return weight[0] * static_cast<std::uint32_t>(value) + weight[1] * (value >> 32U);
}

}  // namespace

Word weight_of_change(Word address, Word before, Word after) {
  return weight_of_page(address) * (weighed(address, after) - weighed(address, before));
}

void Thread::forget_execution() {
  static_cast<Life&>(*this) = {};
  heap.clear();
  forget_frames();
  pending.clear();
  held.clear();
  destructors.clear();
  readings.clear();
  context.weak_swap = {};
  specifics.clear();
  timeouts.clear();
  weak_swaps.clear();
}

std::uint64_t Thread::hash() const {
  Word sum = written - foreign;
  for (auto at = reinterpret_cast<Word>(context.registers); at < stack.end;) {
    const Word weight = weight_of_page(at);
    Word of_page = 0;
    for (const Word end = (at | (page_size - 1)) + 1; at < end; at += sizeof(Word)) {
      of_page += weighed(at, *reinterpret_cast<const Word*>(at));
    }
    sum += weight * of_page;
  }
  return derive(sum, derive(carried, steps_in_call << 32U | depth()));
}

std::int32_t Thread::draw() {
  if (!std::exchange(is_random_seeded, true)) {
    random_ = {};
    initstate_r(random_seed, random_state_.data(), random_state_.size(), &random_);
  }
  std::int32_t number = 0;
  random_r(&random_, &number);
  ++carried;
  return number;
}

}  // namespace heddle::threads
