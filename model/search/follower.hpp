// Strategies that begin an execution by following a plan.
#pragma once

#include <memory>

#include "model/engine/execution.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {

// Makes the plan's decisions for as long as there are any. After that an actor that is awake goes
// before those that are not, which take turns. A lower one goes before a higher, and each access
// meets the latest write.
class Follower : public Strategy {
 public:
  // `plan` may change between executions.
  Follower(const Execution& execution, const Plan& plan) : execution_{execution}, plan_{&plan} {}

  [[nodiscard]] bool is_by_graph() const override { return true; }
  [[nodiscard]] std::span<const Promise> promises() const override { return plan_->promises; }

  [[nodiscard]] bool needs_plan() const override { return true; }

  bool begin_execution() override { return true; }
  Agent choose(std::span<const Agent> enabled) override;
  std::uint32_t pick(std::uint32_t count) override;
  std::uint32_t place(Candidates& candidates) override;
  bool waits_for_warp() override { return false; }
  void observe(const Event& event) override;

 protected:
  [[nodiscard]] const Execution& execution() const { return execution_; }
  [[nodiscard]] const Plan& plan() const { return *plan_; }
  void follow(const Plan& plan) { plan_ = &plan; }

  // The event that is about to be made, or is being made.
  [[nodiscard]] EventId now() const { return execution_.plan.size(); }
  [[nodiscard]] bool is_planned() const { return now() < plan_->size(); }

 private:
  const Execution& execution_;
  const Plan* plan_;
  bool has_strayed_ = false;
  Agent last_woken_ = no_agent;
};

// Each execution is `lead_in`, and then one of `rest`.
std::unique_ptr<Strategy> after(const Execution& execution, Plan lead_in,
                                std::unique_ptr<Strategy> rest);
// One more execution of `sampler`, which must outlive it.
std::unique_ptr<Strategy> once(Strategy& sampler);

}  // namespace heddle::model
