// The part of the runtime that holds each access against the earlier ones of its bytes.
#include <algorithm>

#include "frontends/threads/runtime.hpp"

namespace heddle::threads {

std::uint32_t Runtime::interval_of(Thread& self) {
  if (self.interval != 0) return self.interval;
  const Epoch now = self.port->epoch();
  intervals_.push_back({now, now, self.port->tick(), self.port->operation()});
  return self.interval = static_cast<std::uint32_t>(intervals_.size() - 1);
}

void Runtime::check(Thread& self, Word address, Word size, Touch touch) {
  const Word end = address + size;
  for (Word word = address / sizeof(Word) * sizeof(Word); word < end; word += sizeof(Word)) {
    if (touch.action == Action::free && word % Shadow::page_size == 0 &&
        !shadow_.has_page_of(word)) {
      word += Shadow::page_size - sizeof(Word);
      continue;
    }
    const Word first = std::max(word, address) - word;
    const Word last = std::min(word + sizeof(Word), end) - word;
    touch.bytes = static_cast<std::uint8_t>((1U << last) - (1U << first));
    check_word(self, word, touch);
  }
}

bool Runtime::are_ordered(const Thread& self, const Touch& earlier, const Touch& later) const {
  const Epoch first = intervals_[earlier.interval].begin;
  const Epoch second = intervals_[later.interval].end;
  return first.actor == second.actor || self.port->happens_before(first, second);
}

// A plain access that is a step stands for no other, since its own races are passed over.
void Runtime::check_word(Thread& self, Word word, Touch touch) {
  Shadow::Cell& cell = shadow_.at(word);
  const Touch& last = shadow_[cell.first];
  if (last.interval == touch.interval && (touch.bytes & ~last.bytes) == 0 &&
      last.changes >= touch.changes && last.step_size == 0 && touch.step_size == 0 &&
      touch.action != Action::free && ignored_lines_.empty() && !is_sequentially_consistent_) {
    return;
  }
  for (std::uint32_t* link = &cell.first; *link != 0;) {
    Touch& earlier = shadow_[*link];
    if ((earlier.bytes & touch.bytes) != 0) {
      const bool are_alike_atomics =
          earlier.is_atomic() && touch.is_atomic() && earlier.step_size == touch.step_size;
      const bool may_race = (earlier.changes || touch.changes) && !are_alike_atomics;
      const bool is_covered =
          touch.changes >= earlier.changes &&
          (touch.step_size == 0 || are_alike_atomics ||
           (earlier.returns_to == touch.returns_to && earlier.callers == touch.callers));
      if ((may_race || is_covered) && are_ordered(self, earlier, touch)) {
        if (is_covered) earlier.bytes &= static_cast<std::uint8_t>(~touch.bytes);
      } else if (may_race) {
        judge(self, {word, earlier, touch});
      }
    }
    earlier.bytes == 0 ? shadow_.remove(*link) : static_cast<void>(link = &earlier.next);
  }
  if (touch.action != Action::free) shadow_.add(cell, touch);
}

// Any line matches from the access itself to the user's own.
bool Runtime::is_ignored(StackId id) {
  const native::CallStack& stack = stacks_[id];
  bool is_listed = false;
  for (std::size_t n = 0; n <= stack.first_own && n < stack.frames.size(); ++n) {
    const auto& [file, line] = stack.frames[n].at;
    const auto place = fmt::format("/{}:{}", file.string(), line);
    for (auto& [ignored, was_met] : ignored_lines_) {
      if (place.ends_with('/' + ignored)) is_listed = was_met = true;
    }
  }
  return is_listed;
}

void Runtime::judge(Thread& self, const Conflict& conflict) {
  const auto& [word, earlier, later] = conflict;
  // The code that nvcc writes around a launch stores into a variable that nothing reads.
  const auto& frames = stacks_[stack_of(later)].frames;
  if (earlier.returns_to == later.returns_to && !frames.empty() &&
      frames.front().at.file.native().ends_with(".cudafe1.stub.c"))
    return;
  if (self.port->awaits_a_write()) return suspects_.push_back(conflict);
  const bool is_allowed =
      later.action != Action::free &&
      ((earlier.is_atomic() && later.is_atomic()) || is_sequentially_consistent_ ||
       (!ignored_lines_.empty() && (is_ignored(stack_of(earlier)) || is_ignored(stack_of(later)))));
  if (!is_allowed) report_race(self, conflict);
  for (const Touch& touch : {earlier, later}) {
    if (touch.step_size == 0) new_lessons_.emplace(Lesson::is_a_step, place_of(touch));
  }
  if (earlier.step_size != 0 && later.step_size != 0 && earlier.step_size != later.step_size) {
    fail(self, Fault::Type::limit,
         fmt::format("accessed {} in {} bytes while thread {} may access it in {} ({}). No machine "
                     "here has atomics of two sizes on one location",
                     name_of(word, 1).text, later.step_size,
                     number(intervals_[earlier.interval].begin.actor), earlier.step_size,
                     heddle::describe(stacks_[stack_of(earlier)].site)));
  }
}

// If the one that was made later happens before the other, the memory did not hold what it should
// have. Another choice of early read gives that execution.
void Runtime::judge_suspects(Thread& self) {
  if (self.port->awaits_a_write()) return;
  for (const Conflict& conflict : std::exchange(suspects_, {})) {
    if (are_ordered(self, conflict.later, conflict.earlier)) depart(self, Departure::impossible);
    if (!are_ordered(self, conflict.earlier, conflict.later)) judge(self, conflict);
  }
}

}  // namespace heddle::threads
