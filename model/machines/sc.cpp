// Machine `sc`: every access takes effect at once, in one order, and no race is reported.
#include "model/machines/machine.hpp"

namespace heddle::model {
namespace {

class SequentiallyConsistent final : public Machine {
 public:
  explicit SequentiallyConsistent(Execution& execution) : execution_{execution} {}

  [[nodiscard]] Pace pace(Actor /*actor*/, const detail::Access& access) const override {
    return touches_memory(access.action) ? Pace::step : Pace::instant;
  }

  detail::Bits perform(Actor /*actor*/, const detail::Access& access, StepId step) override {
    if (touches_memory(access.action)) return execution_.apply(step, access);
    execution_.end_step(step);
    return {};
  }

  void start(Actor /*actor*/, Transfer& transfer) override {
    execution_.apply(static_cast<StepId>(transfer.tag), transfer.access, transfer.data());
    transfer.complete_at_origin = true;
  }

 private:
  Execution& execution_;
};

}  // namespace

MachineKind sc_machine() {
  return {
      .name = "sc",
      .summary = "Every access takes effect at once, in one order.",
      .routes = {Route::direct, Route::remote},
      .make = [](Execution& execution, const Settings& /*settings*/) -> std::unique_ptr<Machine> {
        return std::make_unique<SequentiallyConsistent>(execution);
      }};
}

}  // namespace heddle::model
