// Shares the work of an exploration among threads.
//
// Each job walks the whole source and takes the tasks that it claims. When none is left, it assists
// with those that others are still searching. A job stops only for a failure in an earlier task or
// piece, so the one that is reported does not depend on the number of jobs.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "campaign/tally.hpp"

namespace heddle {

struct Work {
  // A source offers each task in turn, and returns whether it got to the last. A task is made only
  // if it is claimed.
  using Offer = std::function<Flow(const std::function<std::vector<Scenario>()>&)>;
  using Source = std::function<bool(const Offer&)>;

  Source source;
  const Model::Open& open;
  std::uint64_t repeats;  // If that is to exhaust, each task is one scenario.
  Deadline deadline;
  bool uses_symmetry = false;
};

// What all the work of one exploration adds up to.
struct Totals {
  explicit Totals(const Campaign& campaign) : tally{campaign} {}

  Tally tally;
  std::atomic<std::uint64_t> executions{0};  // Counted only against a limit.
  std::uint64_t blocked = 0;
  std::uint64_t states = 0;
  std::set<std::string> caveats;
  Hash cuts;
  bool is_bounded = false;
  bool is_out_of_memory = false;
  double part_done = 0;  // Of the last work to exhaust, by estimate.
};

// Returns whether all of the shard's work was done.
bool share_out(const Campaign& campaign, const Work& work, Totals& totals);

}  // namespace heddle
