// A campaign generates scenarios, has a runner execute them, checks each trace, and shrinks the
// first failure.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "campaign/request.hpp"
#include "checker/criteria.hpp"
#include "core/finding.hpp"
#include "heddle/protocol.hpp"
#include "runtime/runner.hpp"

namespace heddle {

struct Campaign {
  const detail::Definition& protocol;
  Criteria criteria;
  Size size{};
  std::optional<Scenario> scenario{};  // In place of generated ones.
  std::uint64_t seed = 0;
  std::optional<Seconds> time{};
  std::optional<std::uint64_t> runs{};  // Rounds or executions.
  Seconds shrink_time{5};
  std::uint32_t jobs = 1;
  Shard shard{};
  // Whether scenarios that differ only in which actor is which count as one.
  bool uses_symmetry = protocol.symmetric;
  StopToken stop{};

  std::filesystem::path out{};  // If empty, nothing is saved.
  std::uint64_t passes_kept = 0;
  ProgressSink progress{};  // Counts runs.
};

// Runs rounds on a backend until one fails or the budget ends.
Result stress(const Campaign& campaign, Runner& backend);

// Runs the campaign's scenario on a backend, and counts the rounds that fail.
Result rerun(const Campaign& campaign, Runner& backend, std::uint32_t patience);

// Makes a runner for each job.
struct Model {
  using Open = std::function<std::unique_ptr<Runner>()>;

  Open systematic;  // Null if the user asked for a strategy that only samples.
  Open sampling;
  Open every_order{};  // Systematic, and with all that a `sometimes` could be met by.
};

Result explore(const Campaign& campaign, const Model& model);

// Lines may move without changing what the code does.
bool is_same_step(const Step& a, const Step& b);

// `machine` follows the schedule of `recorded`. It is an Error if the protocol has changed since.
Result replay_exactly(const Campaign& campaign, Runner& machine, const Trace& recorded);

// Searches the executions of the campaign's scenario for one with the results of `recorded`.
Result reproduce(const Campaign& campaign, Runner& machine, const Trace& recorded);

}  // namespace heddle
