// Strategy `pct` (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010): the enabled agent of the
// highest random priority moves, and at depth - 1 random moments the mover drops below all others.
// A bug that needs `depth` orderings is then met with a chance of at least 1 / (n k^(depth - 1)),
// for n agents and k transitions.
#include <algorithm>

#include "base/random.hpp"
#include "core/settings.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class Pct final : public Strategy {
 public:
  Pct(std::uint64_t seed, std::uint64_t depth) : random_{seed}, drops_(depth - 1) {}

  [[nodiscard]] bool is_random() const override { return true; }

  // The last execution tells how long this one will be.
  bool begin_execution() override {
    for (auto& moment : drops_) moment = random_.below(moves_);
    priorities_ = random_.next();
    dropped_.clear();
    moves_ = 0;
    return true;
  }

  Agent choose(std::span<const Agent> enabled) override {
    return std::ranges::max(enabled, {}, [&](Agent agent) { return priority_of(agent); });
  }

  std::uint32_t pick(std::uint32_t count) override { return random_.below(count); }

  // An agent that spins drops too, or it would starve the one that it waits for.
  void observe(const Event& event) override {
    const bool is_due = std::ranges::find(drops_, moves_++) != drops_.end();
    if (!is_due && !event.retries) return;
    std::erase(dropped_, event.agent);
    dropped_.push_back(event.agent);
  }

 private:
  [[nodiscard]] std::int64_t priority_of(Agent agent) const {
    const auto dropped = std::ranges::find(dropped_, agent);
    if (dropped != dropped_.end()) return dropped_.begin() - dropped - 1;
    return static_cast<std::int64_t>(Random{priorities_ ^ static_cast<Word>(agent)}.next() >> 1U);
  }

  Random random_;
  std::vector<std::uint32_t> drops_;
  std::uint64_t priorities_ = 0;
  std::vector<Agent> dropped_;  // The lowest is last.
  std::uint32_t moves_ = 0;
};

}  // namespace

StrategyKind pct_strategy() {
  return {.name = "pct",
          .summary = "Samples: long turns by random priority, with a few changes of it.",
          .parameters = {{"pct-depth", "3", "How many orderings a bug may need, for pct."}},
          .make = [](const StrategyContext& context) -> std::unique_ptr<Strategy> {
            return std::make_unique<Pct>(context.seed,
                                         setting_in_range(context.settings, "pct-depth", 1, 100));
          }};
}

}  // namespace heddle::model
