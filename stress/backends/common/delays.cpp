#include "stress/backends/common/delays.hpp"

#include <sys/prctl.h>

#include <array>
#include <chrono>
#include <thread>

#include "runtime/runner.hpp"
#include "stress/backends/common/clock.hpp"

namespace heddle::common {

Delays::Delays(std::uint8_t nth_pattern, std::uint64_t round_seed, std::uint32_t actor)
    : random_{derive(round_seed, actor)} {
  struct Pattern {
    Style style;
    std::uint32_t longest_ns;
    bool picks_lines = false;
  };
  // Mostly long pauses: where ranks outnumber cores, nothing else puts another rank inside a
  // window.
  constexpr std::array<Pattern, DelayWeights{}.size()> patterns{{{Style::none, 0},
                                                                 {Style::busy, 2'000},
                                                                 {Style::yield, 0},
                                                                 {Style::sleep, 50'000},
                                                                 {Style::serve, 20'000},
                                                                 {Style::serve, 100'000},
                                                                 {Style::serve, 100'000},
                                                                 {Style::serve, 400'000},
                                                                 {Style::serve, 100'000, true},
                                                                 {Style::serve, 400'000, true}}};
  Random shared{round_seed};
  const Pattern pattern = patterns.at(nth_pattern);
  style_ = pattern.style;
  longest_ns_ = pattern.longest_ns;
  one_in_ = pattern.picks_lines ? 2 : 2U << shared.below(3);
  if (pattern.picks_lines) lines_ = shared.next() & shared.next();
}

void Delays::pause(Fabric& fabric) {
  const std::int64_t length = random_.below(longest_ns_ + 1);
  if (style_ == Style::yield) {
    std::this_thread::yield();
  } else if (style_ == Style::sleep) {
    std::this_thread::sleep_for(std::chrono::nanoseconds{length});
  } else {
    for (const auto until = number(now()) + length; number(now()) < until;) {
      if (style_ == Style::serve) fabric.relax();
    }
  }
}

void allow_short_sleeps() { prctl(PR_SET_TIMERSLACK, 1UL); }

}  // namespace heddle::common
