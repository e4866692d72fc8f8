// The reductions that a search counts on. An execution may show that one does not fit the program.
// It is then changed, and the search begins again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "heddle/address.hpp"

namespace heddle::model {

constexpr bool is_same(Site a, Site b) { return a.line == b.line && a.file == b.file; }

// A loop that changes nothing but its own variables, such as a count of its tries, and that went on
// to the step limit. It has executions without end, so the search bounds its tries.
struct CountingSpin {
  Site site;
  std::uint32_t offset = 0;  // Unless it is a `spin_until`, the site is that of a read of this.

  friend bool operator==(const CountingSpin& a, const CountingSpin& b) {
    return is_same(a.site, b.site) && a.offset == b.offset;
  }
};

struct Reductions {
  // Of actors that nothing tells apart, each takes its first step after the one before it.
  bool orders_twins = false;
  // How often a search by graph lets an actor repeat a try that changes memory.
  std::uint32_t most_repeats = 1;
  std::vector<CountingSpin> counting_spins{};

  // Locations in which a try only prepares what it is to publish, such as the link of a new node,
  // each with the actor that does so. A search by graph drops a failed try that stored nowhere
  // else.
  std::map<std::uint32_t, Actor> prepared{};
  bool drops_preparations = true;

  // Once an actor has waited, and one has left an access that need never take effect, an execution
  // may end in any state. Until then, those accesses are taken to do so.
  bool has_waited = false;
  bool has_left_an_access = false;
  bool withholds = false;

  [[nodiscard]] bool counts(CountingSpin spin) const {
    return !counting_spins.empty() && std::ranges::count(counting_spins, spin) > 0;
  }
};

}  // namespace heddle::model
