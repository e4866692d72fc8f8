// Fairness, for a lock that marks the ticket of each operation.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <heddle/heddle.hpp>

namespace gpu_mutex {

// In the order of the tickets, each operation finds the counter as the one before left it.
inline heddle::Property first_come_first_served() {
  return heddle::ignoring_time(
      heddle::always("first-come-first-served", [](heddle::Evidence& evidence) {
        std::vector<heddle::Mark> tickets;
        for (const auto& mark : evidence.marks()) {
          if (mark.name == "ticket") tickets.push_back(mark);
        }
        std::ranges::sort(tickets, {}, &heddle::Mark::value);
        for (std::size_t n = 1; n < tickets.size(); ++n) {
          const auto& first = evidence.operations()[tickets[n - 1].operation];
          const auto& second = evidence.operations()[tickets[n].operation];
          if (second.result.integer() == first.result.integer() + first.arg.integer()) continue;
          return evidence.refute("Ticket " + std::to_string(tickets[n].value) +
                                     " was not served right after ticket " +
                                     std::to_string(tickets[n - 1].value) + ".",
                                 {&first, &second});
        }
        return true;
      }));
}

}  // namespace gpu_mutex
