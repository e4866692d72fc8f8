// One thread of a program under the model, and its state as the search for spins needs it.
//
// That state must depend only on what the thread has done, and not on when others ran. So its hash
// is linear in the memory: what others have written into its stack can be taken out, and what it
// has written elsewhere added.
#pragma once

#include <array>
#include <cstdlib>
#include <optional>
#include <vector>

#include "frontends/native/thread.hpp"
#include "runtime/actor_port.hpp"

namespace heddle::threads {

using native::StackId;

// How much it adds to a hash to change the word at this address.
Word weight_of_change(Word address, Word before, Word after);

struct Callback {
  Word function = 0;
  Word argument = 0;
};

// A plain access that is a step, around the moment at which the thread's own instruction makes it.
struct Pending {
  Word address;
  std::uint32_t size;
  bool is_write;
  Word latest;  // What the memory is to hold afterwards, unless this is written.
  Site site;
  Order order;
};

// What a thread is waiting for, in case it does so for ever.
struct Wait {
  const char* form = nullptr;  // The rest of a sentence, with {} for the object.
  Word object = 0;
  bool is_for_a_mutex = false;
};

// A weak compare-and-swap that was made to fail, to see whether the thread just tries it again.
struct Probe {
  std::uint64_t place;
  std::uint64_t attempt;  // A hash of its arguments and of the thread's state.
};

// Of a thread's clock.
struct Reading {
  Epoch epoch;
  Word time = 0;
};

// All that begins anew with each execution.
struct Life {
  ActorPort* port = nullptr;
  Callback start{};
  Word result = 0;
  bool is_started = false;
  bool has_finished = false;
  bool is_joinable = false;
  bool is_in_an_operation = false;
  bool is_in_a_recorded_call = false;

  Word written = 0;        // Its writes outside its stack,
  Word foreign = 0;        // the writes into its stack that were not its own plain ones,
  Word carried = 0;        // what the runtime keeps for it,
  Word steps_in_call = 0;  // and how far the runtime has got with its call.

  std::uint32_t interval = 0;  // Since its last step, if it has accessed memory.
  std::uint64_t plain_accesses = 0;
  std::optional<Probe> probe{};
  Wait wait{};
  bool has_failed_spuriously = false;
  bool has_woken_spuriously = false;

  // The last step, if it was a load in the standard library's bounded spin.
  Word spun_on = 0;
  Word spun_value = 0;
  std::uint32_t spins = 0;
  bool has_paused = false;

  Word clock = 0;
  Word tick = 0;
  StackId clock_read_at = 0;
  unsigned random_seed = 1;
  bool is_random_seeded = false;
  std::uint32_t keys_made = 0;
};

class Thread final : public native::Thread, public OwnState, public Life {
 public:
  using native::Thread::Thread;

  void forget_execution();

  [[nodiscard]] std::size_t depth() const override {
    return stack.end - reinterpret_cast<Word>(context.registers);
  }
  [[nodiscard]] std::uint64_t hash() const override;

  [[nodiscard]] bool has_left_the_frame_of(Word address) const {
    return stack.contains(address) &&
           (has_finished || address < reinterpret_cast<Word>(context.registers));
  }

  // The standard library's rand.
  std::int32_t draw();

  std::vector<Pending> pending;
  std::vector<Word> held;  // Locks. One that it holds twice is there twice.
  std::vector<Callback> destructors;
  std::vector<Reading> readings;                 // The last between each two steps.
  std::vector<std::pair<Word, Word>> specifics;  // Keys and their values.
  std::vector<std::uint64_t> timeouts;           // The places of those so far.
  std::vector<std::uint64_t> weak_swaps;         // The places of those that could have failed.

 private:
  random_data random_{};
  std::array<char, 128> random_state_{};
};

}  // namespace heddle::threads
