#include "model/search/follower.hpp"

#include <algorithm>

#include "model/machines/weak/consistency.hpp"

namespace heddle::model {
namespace {

class LeadIn final : public Follower {
 public:
  LeadIn(const Execution& execution, Plan plan, std::unique_ptr<Strategy> rest)
      : Follower{execution, own_}, own_{std::move(plan)}, rest_{std::move(rest)} {}

  [[nodiscard]] bool is_by_graph() const override { return is_planned() || rest_->is_by_graph(); }

  std::unique_ptr<Strategy> split() override {
    auto given = rest_->split();
    return given ? std::make_unique<LeadIn>(execution(), own_, std::move(given)) : nullptr;
  }
  [[nodiscard]] std::size_t depth() const override { return rest_->depth(); }

  bool begin_execution() override { return rest_->begin_execution(); }
  void end_execution() override { rest_->end_execution(); }

  Agent choose(std::span<const Agent> enabled) override {
    return is_planned() ? Follower::choose(enabled) : rest_->choose(enabled);
  }
  std::uint32_t pick(std::uint32_t count) override {
    return is_planned() ? Follower::pick(count) : rest_->pick(count);
  }
  std::uint32_t place(Candidates& candidates) override {
    return is_planned() ? Follower::place(candidates) : rest_->place(candidates);
  }
  bool waits_for_warp() override { return !is_planned() && rest_->waits_for_warp(); }
  void observe(const Event& event) override {
    is_planned() ? Follower::observe(event) : rest_->observe(event);
  }

 private:
  Plan own_;
  std::unique_ptr<Strategy> rest_;
};

class Once final : public Strategy {
 public:
  explicit Once(Strategy& sampler) : sampler_{sampler} {}

  bool begin_execution() override {
    return !std::exchange(has_run_, true) && sampler_.begin_execution();
  }
  Agent choose(std::span<const Agent> enabled) override { return sampler_.choose(enabled); }
  std::uint32_t pick(std::uint32_t count) override { return sampler_.pick(count); }
  void observe(const Event& event) override { sampler_.observe(event); }

 private:
  Strategy& sampler_;
  bool has_run_ = false;
};

}  // namespace

Agent Follower::choose(std::span<const Agent> enabled) {
  if (std::exchange(has_strayed_, false) && now() > 0) return strayed;
  if (is_planned()) return plan()[now()].agent;
  const auto awake = std::ranges::find_if(
      enabled, [&](Agent agent) { return !execution_.sleep_of(agent).is_asleep(); });
  if (awake != enabled.end()) return *awake;
  const auto next = std::ranges::upper_bound(enabled, last_woken_);
  return last_woken_ = next == enabled.end() ? enabled.front() : *next;
}

std::uint32_t Follower::pick(std::uint32_t count) {
  return is_planned() ? std::min(plan()[now()].variant, count - 1) : 0;
}

std::uint32_t Follower::place(Candidates& candidates) {
  if (!is_planned()) return candidates.latest();
  const auto position = candidates.position_of(plan()[now()].place.follows);
  has_strayed_ = !position;
  return position.value_or(candidates.latest());
}

void Follower::observe(const Event& event) {
  if (is_planned() && event.digest != plan()[now()].digest) has_strayed_ = true;
}

std::unique_ptr<Strategy> after(const Execution& execution, Plan lead_in,
                                std::unique_ptr<Strategy> rest) {
  return std::make_unique<LeadIn>(execution, std::move(lead_in), std::move(rest));
}

std::unique_ptr<Strategy> once(Strategy& sampler) { return std::make_unique<Once>(sampler); }

}  // namespace heddle::model
