// Finds that a rank is in a loop that cannot end until something changes: it is back at a call with
// the same stack and registers, and has changed nothing since.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/hash.hpp"
#include "core/mpi/records.hpp"

namespace heddle::mpi::standin {

// Something that a try has looked at: memory of a rank, or else what a test asked.
struct Look {
  std::int32_t owner = 0;
  Stretch bytes{};
  Hash seen{};
  std::function<bool()> would_succeed{};
};

class Spins {
 public:
  // The rank has done something that a repetition would not do alike.
  void note_effect() {
    visits_.clear();
    looks_.clear();
    stores_.clear();
  }
  // Before it writes anywhere but on its stack.
  void note_store(Stretch bytes);
  void note_look(Look look);
  // Otherwise no look counts, until the next visit.
  [[nodiscard]] bool is_in_a_try() const { return !visits_.empty(); }

  // Returns whether it has been here before. It holds so many locks, and has so many accesses in
  // flight. A loop is found only where it holds the fewest, since it will sleep there.
  bool visit(const void* site, std::span<const std::byte> state, std::uint32_t locks,
             std::size_t in_flight);
  // Those of the last time round.
  [[nodiscard]] std::span<const Look> looks() const {
    return std::span{looks_}.subspan(first_look_);
  }

 private:
  struct Visit {
    const void* site;
    Hash state;
    std::uint32_t locks;
    std::size_t looks;
  };
  struct Store {
    Stretch bytes;
    std::string before;
  };

  std::vector<Visit> visits_;
  std::vector<Look> looks_;
  std::vector<Store> stores_;
  std::size_t first_look_ = 0;
};

}  // namespace heddle::mpi::standin
