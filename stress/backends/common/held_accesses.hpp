// Uses the freedom that MPI gives and one host's library does not: an access is issued only by the
// call that must complete it, and in any order that the standard allows (Kowalewski and Fuerlinger,
// "Nasty-MPI: debugging synchronization errors in MPI-3 one-sided applications", 2016).
#pragma once

#include <cstdint>
#include <vector>

#include "base/random.hpp"
#include "runtime/transfers.hpp"
#include "stress/backends/common/delays.hpp"
#include "stress/backends/common/fabric.hpp"

namespace heddle::common {

// Those of one actor.
class HeldAccesses {
 public:
  explicit HeldAccesses(Fabric& fabric) : fabric_{fabric} {}

  void begin_round(std::uint64_t seed);
  void add(Transfer& transfer);
  // `wait` is any wait or flush. It lets some accesses land and pauses before the rest, so that
  // others can see their order.
  void issue_for(const detail::Access& wait, Delays& delays);

 private:
  void issue(std::size_t index);

  Fabric& fabric_;
  Random random_{0};
  std::vector<Transfer*> held_;  // Oldest first.
  std::vector<std::size_t> due_;
};

}  // namespace heddle::common
