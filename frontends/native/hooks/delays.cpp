// The pauses that vary the schedule of a round on real threads. They order nothing between threads.
#include <sched.h>
#include <unistd.h>

#include "base/random.hpp"
#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

// After this many, a thread pauses half as often, so that a long program is not slowed without end.
constexpr std::uint32_t pauses_at_one_rate = 32;
constexpr std::uint32_t plain_accesses_for_a_step = 16;

enum class Style : std::uint8_t { busy, yielding, asleep, in_step };

struct Pauses {
  std::size_t id = 0;
  Random random{0};
  std::uint32_t one_in = 0;
  std::uint32_t made = 0;
  bool is_pausing = false;
};

[[gnu::tls_model("initial-exec")]] thread_local Pauses own;

void pause_in(Style style) {
  const Word cycles = Word{1} << (6 + own.random.below(12));
  switch (style) {
    case Style::yielding: sched_yield(); break;
    case Style::asleep: {
      const timespec time{0, static_cast<long>(cycles)};
      nanosleep(&time, nullptr);
      break;
    }
    case Style::busy:
      for (const Word end = __builtin_ia32_rdtsc() + cycles; __builtin_ia32_rdtsc() < end;)
        continue;
      break;
    // Threads that wait for the same tick go on together, as a store buffer needs in order to show.
    case Style::in_step:
      for (const Word end = __builtin_ia32_rdtsc() | 0x7'FFFF; __builtin_ia32_rdtsc() < end;)
        continue;
  }
}

void set(std::atomic<bool>& flag) {
  if (!flag.load(std::memory_order_relaxed)) flag.store(true, std::memory_order_relaxed);
}

}  // namespace

void delay_before(Activity activity) {
  Round& round = *hooks.round;
  if (own.id == 0) own.id = static_cast<std::size_t>(gettid());
  if (activity == Activity::change) set(round.has_changed);
  if (activity == Activity::look) set(round.has_looked[own.id % round.has_looked.size()]);
  if (!round.has_delays || own.is_pausing) return;
  const auto style = static_cast<Style>(round.seed % 4);
  if (own.one_in == 0) {
    own.random = Random{derive(round.seed, word_of(&own))};
    own.one_in = 1U << (round.seed / 4 % 4);
  }
  const bool is_rare =
      activity == Activity::plain || (style == Style::in_step && activity == Activity::look);
  if (own.random.below(Word{own.one_in} * (is_rare ? plain_accesses_for_a_step : 1)) != 0) return;
  if (++own.made % pauses_at_one_rate == 0 && own.one_in < 1U << 24U) own.one_in *= 2;
  own.is_pausing = true;
  pause_in(style);
  own.is_pausing = false;
}

}  // namespace heddle::native
