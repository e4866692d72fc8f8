// Strategy `dfs`: every order of the enabled transitions, with no reduction. It is slow and
// obvious, and so the oracle for `dpor`.
#include <algorithm>

#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class Dfs final : public Strategy {
 public:
  std::unique_ptr<Strategy> split() override {
    const auto fork = depth();
    if (!has_run_ || fork == path_.size()) return nullptr;
    auto rest = std::make_unique<Dfs>();
    rest->path_.assign(path_.begin(), path_.begin() + static_cast<std::ptrdiff_t>(fork) + 1);
    rest->has_begun_ = true;
    path_[fork].count = path_[fork].taken + 1;
    return rest;
  }

  [[nodiscard]] std::size_t depth() const override {
    const auto is_open = [](Fork fork) { return fork.taken + 1 < fork.count; };
    return static_cast<std::size_t>(std::ranges::find_if(path_, is_open) - path_.begin());
  }

  bool begin_execution() override {
    depth_ = 0;
    has_run_ = true;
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
  bool has_begun_ = false;  // It may have taken over from another that had.
  bool has_run_ = false;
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
