#include "campaign/recovery.hpp"

#include "campaign/tally.hpp"
#include "runtime/registry.hpp"

namespace heddle {

Result recover(const std::function<void(const TraceSink&)>& rounds,
               const std::function<Criteria(const Trace&)>& criteria_for,
               const std::filesystem::path& out) {
  constexpr const char* shortfall = "The run was killed, and nothing that is left of it failed.";
  std::optional<Campaign> campaign;
  std::optional<Tally> tally;
  rounds([&](const Trace& trace) {
    if (!tally) {
      tally.emplace(campaign.emplace(Campaign{.protocol = protocol_named(trace.origin->protocol),
                                              .criteria = criteria_for(trace),
                                              .out = out}));
    }
    tally->add(trace);
    return tally->failure() ? Flow::stop : Flow::go_on;
  });
  if (!tally) return {.finding = {.verdict = Verdict::inconclusive, .message = shortfall}};
  Result result = tally->result(shortfall);
  result.rounds = tally->runs();
  return result;
}

}  // namespace heddle
