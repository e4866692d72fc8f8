// Seeded pauses before steps, which widen the windows in which a protocol can go wrong. Their kind,
// length and frequency change from round to round, since no one setting finds every bug.
#pragma once

#include <cstdint>

#include "base/random.hpp"
#include "stress/backends/common/fabric.hpp"

namespace heddle::common {

class Delays {
 public:
  // Never pauses.
  Delays() = default;
  // All actors of a round get one style, and pauses of their own.
  Delays(std::uint8_t nth_pattern, std::uint64_t round_seed, std::uint32_t actor);

  // Whether the next step, which is on this line of the source, is to be delayed.
  bool is_due(std::uint32_t line) {
    return style_ != Style::none && ((lines_ >> (line % 64)) & 1U) != 0 &&
           random_.below(one_in_) == 0;
  }
  void pause(Fabric& fabric);

 private:
  // Without hardware for it, a rank that sleeps holds up everyone who accesses its memory, and so
  // shuts the very window that the pause should open. One that serves does not.
  enum class Style : std::uint8_t { none, busy, yield, sleep, serve };

  Style style_ = Style::none;
  std::uint64_t lines_ = ~std::uint64_t{0};  // To pause at only a few holds one window wide open.
  std::uint32_t one_in_ = 1;
  std::uint32_t longest_ns_ = 0;
  Random random_{0};
};

// Lets the calling thread sleep for microseconds. By default Linux adds 50 to each sleep.
void allow_short_sleeps();

}  // namespace heddle::common
