// A spec and the properties that are monitors, as one automaton. It is built as far as it is used,
// so that a transition costs one look-up from its second time on.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "checker/criteria.hpp"
#include "checker/monitors/linearizations.hpp"
#include "core/moments.hpp"

namespace heddle {

class ClaimMonitors final : public Monitors {
 public:
  explicit ClaimMonitors(Criteria criteria);

  [[nodiscard]] bool minds(MomentType type) const override {
    return minded_.at(static_cast<std::size_t>(type));
  }
  [[nodiscard]] bool needs_only_the_tightest() const override { return starts_.empty(); }

  Input input_for(const Trace& trace, MomentIndex at) override;
  State next(State state, Input input) override;
  bool accepts(State state) override;
  bool looks_at_steps(const Trace& trace) override;

  [[nodiscard]] Hash hash_of(State state) const override {
    return state == doubtful ? Hash{} : tables_->states[state].hash;
  }
  [[nodiscard]] std::size_t bytes() const override;
  void forget() override;
  [[nodiscard]] std::uint64_t epoch() const override { return epoch_; }

 private:
  // A moment, with values that outlast its trace.
  struct Told {
    MomentType type;
    Moment moment;
    Linearizations::Call call;
  };

  // A state of each monitor, and a set of linearizations for each key that has been used.
  struct Product {
    std::vector<std::uint32_t> properties{};
    std::map<std::uint64_t, Linearizations::Id> objects{};
    Hash hash{};
  };

  struct Tables {
    ValuePool values;
    std::deque<Told> inputs;
    absl::flat_hash_map<Hash, Input, Hash::Low> input_ids;
    std::optional<Linearizations> linearizations;
    std::vector<std::unique_ptr<detail::MonitorState>> property_states;
    std::multimap<std::pair<std::size_t, std::uint64_t>, std::uint32_t> property_ids;
    std::deque<Product> states;
    absl::flat_hash_map<Hash, State, Hash::Low> state_ids;
    absl::flat_hash_map<std::uint64_t, State> transitions;
  };

  [[nodiscard]] std::uint32_t round_trips_at(const Trace& trace, MomentIndex at) const;
  Told told_of(const Trace& trace, MomentIndex at, Hash hash);
  Value copy_of(Value value);
  State work_out(Product product, const Told& told);
  std::uint32_t intern(std::size_t monitor, std::unique_ptr<detail::MonitorState> state);
  State intern(Product product);

  Criteria criteria_;
  bool has_timed_spec_;
  std::vector<std::shared_ptr<const detail::MonitorState>> starts_;
  std::array<bool, 4> minded_{};
  std::unique_ptr<Tables> tables_;
  std::uint64_t epoch_ = 0;
};

}  // namespace heddle
