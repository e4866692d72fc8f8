// The two searches for changes. Each may be run again, when the trials have got another case.
#pragma once

#include "campaign/advice/trials.hpp"

namespace heddle::advice {

struct Proposal {
  Changes changes;
  Trials::Outcome outcome;  // Of those. If it does not hold, they are not advice.
  bool is_least = true;     // No trial that could have led to less was inconclusive.
  bool has_raced = false;   // It is declined, and had a race that no order, fence or flush ended.
};

Proposal search_weaker(Trials& trials);
Proposal search_repair(Trials& trials);

}  // namespace heddle::advice
