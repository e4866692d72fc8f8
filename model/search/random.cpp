// Strategy `random`: each enabled agent is as likely to move as any other.
#include "base/random.hpp"

#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class RandomWalk final : public Strategy {
 public:
  explicit RandomWalk(std::uint64_t seed) : random_{seed} {}

  [[nodiscard]] bool is_random() const override { return true; }

  bool begin_execution() override { return true; }
  Agent choose(std::span<const Agent> enabled) override {
    return enabled[random_.below(enabled.size())];
  }
  std::uint32_t pick(std::uint32_t count) override { return random_.below(count); }

 private:
  Random random_;
};

}  // namespace

StrategyKind random_strategy() {
  return {.name = "random",
          .summary = "Samples: any enabled transition is as likely as any other.",
          .make = [](const StrategyContext& context) -> std::unique_ptr<Strategy> {
            return std::make_unique<RandomWalk>(context.seed);
          }};
}

}  // namespace heddle::model
