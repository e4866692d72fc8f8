// Strategy `dfs`: every order of the enabled transitions, with no reduction. It is slow and
// obvious, and so the oracle for `dpor`.
#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class Dfs final : public Strategy {
 public:
  bool begin_execution() override {
    depth_ = 0;
    if (!std::exchange(has_begun_, true)) return true;
    while (!path_.empty() && ++path_.back().taken == path_.back().count) path_.pop_back();
    return !path_.empty();
  }

  Agent choose(std::span<const Agent> enabled) override {
    return enabled[pick(static_cast<std::uint32_t>(enabled.size()))];
  }

  std::uint32_t pick(std::uint32_t count) override {
    if (depth_ == path_.size()) path_.push_back({0, count});
    return std::min(path_[depth_++].taken, count - 1);
  }

 private:
  struct Fork {
    std::uint32_t taken;
    std::uint32_t count;
  };

  std::vector<Fork> path_;
  std::size_t depth_ = 0;
  bool has_begun_ = false;
};

}  // namespace

StrategyKind dfs_strategy() {
  return {.name = "dfs",
          .summary = "Exhausts: every interleaving, even those that differ in nothing.",
          .is_systematic = true,
          .make = [](const StrategyContext& /*context*/) -> std::unique_ptr<Strategy> {
            return std::make_unique<Dfs>();
          }};
}

}  // namespace heddle::model
