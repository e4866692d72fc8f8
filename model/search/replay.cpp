// Follows a recorded schedule, or one that was made from it.
#include <algorithm>

#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

class Replay final : public Strategy {
 public:
  explicit Replay(std::vector<Move> schedule) : schedule_{std::move(schedule)} {}

  bool begin_execution() override { return !std::exchange(has_run_, true); }

  Agent choose(std::span<const Agent> enabled) override {
    while (next_ < schedule_.size()) {
      const Move move = schedule_[next_++];
      variant_ = move.variant;
      if (std::ranges::find(enabled, Agent{move.agent}) != enabled.end()) {
        return last_ = Agent{move.agent};
      }
    }
    variant_ = 0;
    return last_ = std::ranges::min(enabled, {},
                                    [&](Agent next) { return switching_cost(last_, next); });
  }

  std::uint32_t pick(std::uint32_t count) override { return std::min(variant_, count - 1); }

 private:
  std::vector<Move> schedule_;
  std::size_t next_ = 0;
  Agent last_{};
  std::uint32_t variant_ = 0;
  bool has_run_ = false;
};

}  // namespace

std::unique_ptr<Strategy> follow(std::vector<Move> schedule) {
  return std::make_unique<Replay>(std::move(schedule));
}

}  // namespace heddle::model
