// Which operations of a trace a reader asked to see.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/decimal.hpp"
#include "report/excerpt.hpp"

namespace heddle {

// An operation is selected if it passes each filter that is given.
struct Filters {
  std::vector<std::string> actors{};  // As the file has them, or as a report names them.
  std::vector<std::string> keys{};
  std::optional<Decimal> from{};  // Timestamps: it overlaps this stretch.
  std::optional<Decimal> to{};
  std::optional<std::uint64_t> around{};  // It is within this many calls of one of the witness.

  [[nodiscard]] bool empty() const {
    return actors.empty() && keys.empty() && !from && !to && !around;
  }
};

// It is an Error to name an actor or a key that the trace lacks, or a witness if there is none.
std::vector<std::uint32_t> select(const Trace& trace, const Finding& finding,
                                  const Filters& filters);

// Of a watched program: the calls that broke a rule, or else each rank's last few.
Excerpt calls_to_blame(const Trace& trace, const Finding& finding);

// Drops actors that have neither a part in the witness nor a step in the excerpt, until at most
// `room` remain. Returns those that it dropped.
std::vector<Actor> drop_bystanders(const Trace& trace, const Finding& finding, std::size_t room,
                                   Excerpt& excerpt);

}  // namespace heddle
