// The part of the runtime that is about memory: plain accesses, steps and the heap.
#include <algorithm>
#include <bit>
#include <cstring>

#include "core/action.hpp"
#include "core/names.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::threads {
namespace {

using detail::Access;

constexpr Word word_size = sizeof(Word);
constexpr Word first_mapped_address = 4096;
// Each costs some 50 bytes.
constexpr std::size_t most_words = std::size_t{1} << 24U;
// After this many accesses with no step between, and each power of two above, the next are
// compared.
constexpr std::uint64_t accesses_of_a_suspect_loop = 1U << 14U;
constexpr std::uint64_t accesses_compared = 256;

Word& word_at(Word address) { return *reinterpret_cast<Word*>(address); }

detail::Bits bits_at(Word address, std::uint32_t size) {
  detail::Bits bits;
  std::memcpy(static_cast<void*>(&bits), reinterpret_cast<const void*>(address), size);
  return bits;
}

}  // namespace

void Runtime::require_live(Thread& self, Word address, Word size, Action action) {
  const Word owner = Thread::owner_of(address);
  if (owner >= threads_.size()) {
    if (address < first_mapped_address || address + size < address)
      report_bad_access(self, address, size, action);
  } else if (threads_[owner]->has_in_heap(address)) {
    const auto* block = threads_[owner]->heap.nearest(address);
    if (block == nullptr || block->is_freed || !block->bytes.contains(address) ||
        size > block->bytes.end - address) {
      report_bad_access(self, address, size, action);
    }
  } else if (owner != self.number && threads_[owner]->has_left_the_frame_of(address) &&
             !self.port->awaits_a_write()) {
    fail(self, Fault::Type::invalid_access,
         fmt::format("tried to {} a local variable of a function of thread {} that has returned",
                     heddle::name_of(action), owner));
  }
}

void Runtime::access(Thread& self, Word address, Word size, bool is_write, bool is_volatile) {
  Touch touch{.returns_to = self.caller,
              .action = is_write ? Action::write : Action::read,
              .changes = is_write};
  if (size == 0) return;
  if (is_write && !self.pending.empty()) complete_pending(self);
  require_live(self, address, size, touch.action);
  if (++self.plain_accesses >= accesses_of_a_suspect_loop) look_for_plain_spin(self, is_write);
  if (!is_alone_ || has_plain_steps_ || is_volatile || overrides_) {
    touch.callers = stacks_.callers_of(self);
    touch.returns_to = stacks_.own_call(self, self.caller);
  }
  // CUDA gives volatile that meaning.
  const bool is_atomic = is_volatile && (takes_volatile_as_atomic_ || is_reached(address));
  const auto order = overrides_ ? order_given(touch, address, size, is_atomic) : std::nullopt;
  if (is_atomic || order) {
    touch.action = is_write ? Action::store : Action::load;
    return access_as_steps(self, address, size, touch, order.value_or(Order::relaxed));
  }
  if (has_plain_steps_ && knows(Lesson::is_a_step, place_of(touch)))
    return access_as_steps(self, address, size, touch);

  touch.interval = interval_of(self);
  if (!is_alone_) check(self, address, size, touch);
  if (is_reached(address))
    device_->check(self, address, size, touch.action, is_write, intervals_[touch.interval].begin);
  if (is_write ? self.stack.contains(address) : !self.port->compares_states()) return;
  for (Word word = address / word_size * word_size; word < address + size; word += word_size) {
    if (!is_write) {
      const Word first = std::max(word, address);
      self.port->see_plain(bits_at(first, static_cast<std::uint32_t>(
                                              std::min(word + word_size, address + size) - first))
                               .low);
    } else if (std::exchange(shadow_.at(word).written_in, touch.interval) != touch.interval) {
      written_.emplace_back(word, word_at(word));
    }
  }
  if (shadow_.words() > most_words)
    fail(self, Fault::Type::limit, "touched more than the limit of 128 MiB in one execution");
}

// A thread that spins on a plain variable would never let another run. So that read becomes a step.
void Runtime::look_for_plain_spin(Thread& self, bool is_write) {
  const auto since = self.plain_accesses - std::bit_floor(self.plain_accesses);
  if (since == 0) plain_state_ = {};
  if (since >= accesses_compared || is_write ||
      (plain_state_.first != nullptr && plain_state_.first != self.caller))
    return;
  settle(self);
  if (const std::pair now{self.caller, self.hash()}; now == std::exchange(plain_state_, now)) {
    new_lessons_.emplace(Lesson::is_a_step, stack_of(self).hash);
    depart(self, Departure::impossible);
  }
}

// The thread's own instruction comes after the hook. So a read finds the machine's value put in its
// place for the moment, and a write becomes a step when the thread next asks.
void Runtime::access_as_steps(Thread& self, Word address, Word size, Touch touch, Order order) {
  complete_pending(self);
  const Site site = stack_of(self).site;
  if (is_sequentially_consistent_) order = Order::seq_cst;
  std::vector<Pending> pieces;
  for (const Word end = address + size; address < end; address += touch.step_size) {
    touch.step_size = static_cast<std::uint8_t>(
        std::min(std::bit_floor(end - address), Word{1} << std::countr_zero(address | word_size)));
    Pending& piece =
        pieces.emplace_back(Pending{address, touch.step_size, touch.changes, 0, site, order});
    piece.latest =
        touch.changes
            ? bits_at(address, piece.size).low
            : step_in_memory(
                  self, address,
                  {.action = Action::load, .order = order, .size = piece.size, .site = site})
                  .low;
    require_live(self, address, piece.size, touch.action);
    touch.interval = interval_of(self);
    if (!is_alone_) check(self, address, piece.size, touch);
    if (is_reached(address)) {
      device_->check(self, address, piece.size, touch.changes ? Action::store : Action::load,
                     touch.changes, self.port->epoch());
    } else if (describes_) {
      name(locations_->at(address, piece.size), address, piece.size, {}, {});
    }
  }
  for (Pending& piece : pieces) {
    const Word found = std::exchange(piece.latest, bits_at(piece.address, piece.size).low);
    if (found != piece.latest)
      std::memcpy(reinterpret_cast<void*>(piece.address), &found, piece.size);
    if (found != piece.latest || piece.is_write) self.pending.push_back(piece);
  }
}

void Runtime::complete_pending(Thread& self) {
  auto pieces = std::exchange(self.pending, {});
  for (Pending& piece : pieces) {
    const Word left = bits_at(piece.address, piece.size).low;
    std::memcpy(reinterpret_cast<void*>(piece.address), &piece.latest, piece.size);
    piece.latest = left;
  }
  for (const Pending& piece : pieces) {
    if (!piece.is_write) continue;
    step_in_memory(self, piece.address,
                   {.action = Action::store,
                    .order = piece.order,
                    .size = piece.size,
                    .operand = {piece.latest},
                    .site = piece.site});
  }
}

// No other thread has run since these words were first written.
void Runtime::settle(Thread& self) {
  for (const auto& [word, before] : written_) {
    const Word change = weight_of_change(word, before, word_at(word));
    self.written += change;
    memory_hash_ += change;
    const Word owner = Thread::owner_of(word);
    if (owner < threads_.size() && threads_[owner]->stack.contains(word))
      threads_[owner]->foreign += change;
  }
  written_.clear();
  self.interval = 0;
}

void Runtime::before_steps(Thread& self) {
  if (!self.pending.empty()) complete_pending(self);
  settle(self);
  self.plain_accesses = self.spun_on = 0;
  ++self.steps_in_call;
  if (!self.is_in_an_operation && !prepare_)
    begin_operation(self, thread_bodies[self.number == 0 ? 0 : 1]);
}

detail::Bits Runtime::step(Thread& self, Access access) {
  before_steps(self);
  if (access.site.line == 0) access.site = stack_of(self).site;
  access.part = detail::Part::of_another_call;
  const Bits found = self.port->perform(access);
  if (self.probe && touches_memory(access.action) && !only_reads(access.action)) {
    new_lessons_.emplace(Lesson::swap_is_not_retried, self.probe->place);
    self.probe.reset();
  }
  if (!suspects_.empty()) judge_suspects(self);
  return found;
}

detail::Bits Runtime::step_in_memory(Thread& self, Word address, Access access) {
  if (!self.pending.empty()) complete_pending(self);
  access.address = locations_->at(address, access.size);
  self.port->overwrite(access.address, access.size, bits_at(address, access.size));
  const Bits found = step(self, access);
  if (!only_reads(access.action))
    write_back(address, access.size, &self.port->trace().memory[access.address.offset]);
  return found;
}

void Runtime::write_back(Word address, std::uint32_t size, const std::byte* value) {
  const Word owner = Thread::owner_of(address);
  if (owner >= threads_.size() || !threads_[owner]->stack.contains(address)) {
    std::memcpy(reinterpret_cast<void*>(address), value, size);
    return;
  }
  const auto weigh = [&] {
    Word sum = 0;
    for (Word word = address / word_size * word_size; word < address + size; word += word_size) {
      sum += weight_of_change(word, 0, word_at(word));
    }
    return sum;
  };
  threads_[owner]->foreign -= weigh();
  std::memcpy(reinterpret_cast<void*>(address), value, size);
  threads_[owner]->foreign += weigh();
}

Word Runtime::allocate(Thread& self, Word size, Word alignment, bool of_zeros) {
  const Word block =
      self.heap.allocate(size, alignment, of_zeros, describes_ ? stacks_.of(self) : 0);
  if (block == 0 && size <= native::areas.begin) {
    fail(self, Fault::Type::limit,
         "allocated more than the limit of 1 GiB for a thread in one execution");
  }
  return block;
}

// A library that is not instrumented may have ordered its own free by atomics that were not seen.
void Runtime::free(Thread& self, Word address, Word size_in_libc) {
  if (!self.pending.empty()) complete_pending(self);
  auto* block = block_near(address);
  if (size_in_libc == 0 && (block == nullptr || block->is_freed || block->bytes.begin != address)) {
    report_bad_access(self, address, 0, Action::free);
  }
  const Word size = size_in_libc != 0 ? size_in_libc : block->bytes.end - address;
  if (size_in_libc != 0) settle(self);
  if (!is_alone_ && (size_in_libc != 0 || image_.with_code_at(self.caller) != nullptr)) {
    check(self, address, size,
          {.returns_to = self.caller,
           .callers = stacks_.callers_of(self),
           .interval = interval_of(self),
           .action = Action::free,
           .changes = true});
  }
  if (size_in_libc != 0) return;
  has_freed_ = true;
  block->is_freed = true;
  block->freed_by = Actor{self.number};
  if (describes_) {
    block->freed_at = stacks_.of(self);
    name_of(address, 0);
  }
}

}  // namespace heddle::threads
