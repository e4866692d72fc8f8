#include "campaign/symmetry.hpp"

#include <algorithm>
#include <map>

#include "campaign/scenarios/enumerator.hpp"
#include "checker/checker.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t most_executions = 2000;

class Twins {
 public:
  Twins(const Campaign& campaign, Runner& runner, const Deadline& deadline)
      : campaign_{campaign}, runner_{runner}, deadline_{deadline}, checker_{campaign.criteria} {}

  // Returns whether it got to the end.
  bool compare(std::uint32_t actors, std::uint32_t operations) {
    return enumerate(campaign_.protocol, actors, operations, false, [&](const Scenario& scenario) {
      const auto [entry, is_new] = verdicts_.try_emplace(least_twin(scenario, campaign_.protocol));
      if (is_new) entry->second = verdict_of(entry->first, true);
      // A failure of the twin that stands for it would be found in any case.
      if (entry->second != Verdict::holds) return Flow::stop;
      const Verdict own = verdict_of(scenario, false);
      are_unlike_ = own == Verdict::violated;
      return own == Verdict::holds ? Flow::go_on : Flow::stop;
    });
  }

  [[nodiscard]] bool are_unlike() const { return are_unlike_; }

 private:
  Verdict verdict_of(const Scenario& scenario, bool uses_symmetry) {
    Verdict verdict = Verdict::holds;
    const bool is_whole = runner_.run({.scenarios = {&scenario, 1},
                                       .repeats = left_,
                                       .deadline = deadline_,
                                       .uses_symmetry = uses_symmetry},
                                      [&](const Trace& trace) {
                                        left_ -= std::min<std::uint64_t>(left_, 1);
                                        verdict = checker_.decide(trace).verdict;
                                        return verdict == Verdict::holds ? Flow::go_on : Flow::stop;
                                      });
    return verdict == Verdict::holds && (!is_whole || left_ == 0) ? Verdict::inconclusive : verdict;
  }

  const Campaign& campaign_;
  Runner& runner_;
  const Deadline& deadline_;
  Checker checker_;
  std::map<Scenario, Verdict> verdicts_;
  std::uint64_t left_ = most_executions;
  bool are_unlike_ = false;
};

}  // namespace

bool has_unlike_twins(const Campaign& campaign, Runner& systematic, const Deadline& deadline) {
  const auto fewest = std::max(campaign.protocol.min_actors, 2U);
  Twins twins{campaign, systematic, deadline};
  for (const auto& [actors, operations] : {std::pair{fewest, 1U}, {fewest + 1, 1U}, {fewest, 2U}}) {
    if (actors <= std::min(campaign.protocol.max_actors, campaign.size.most_actors) &&
        !twins.compare(actors, operations))
      break;
  }
  return twins.are_unlike();
}

}  // namespace heddle
