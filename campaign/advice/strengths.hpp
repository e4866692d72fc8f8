// What could be written at a line in place of what is: weaker for `weaken`, stronger for `repair`.
#pragma once

#include <vector>

#include "core/change.hpp"

namespace heddle::advice {

using Changes = std::vector<Change>;

// Whether a line may go below what was written.
enum class Floor : std::uint8_t { none, as_written };

// Each differs from `change.to` in an order or in its scope, or is absent or plain. The weakest
// come first.
std::vector<Strength> all_below(const Change& change, Floor floor);
// Those of them that have none between them and `change.to`.
std::vector<Strength> next_below(const Change& change, Floor floor);

// All ways to make a line stronger, short of making it atomic. Each goes as far as its kind can.
Changes raisings_of(const Change& line);
// The line is plain.
Change made_atomic(Change line);
// Among equally many changes, the least sum of these is preferred.
unsigned weight_of(const Change& raising);

// Only those that change something, with the strongest for each place, in the order of the source.
Changes in_effect(const Changes& changes);

}  // namespace heddle::advice
