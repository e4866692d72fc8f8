// Follows a recorded schedule, or one that was made from it.
#include <algorithm>
#include <charconv>

#include "model/machines/weak/consistency.hpp"
#include "model/search/strategy.hpp"

namespace heddle::model {
namespace {

enum class Manner : std::uint8_t { loose, exact, exact_and_pausing };

class Replay final : public Strategy {
 public:
  Replay(std::vector<Move> schedule, std::vector<Promise> promises, Manner manner)
      : schedule_{std::move(schedule)},
        promises_{std::move(promises)},
        is_exact_{manner != Manner::loose},
        pauses_{manner == Manner::exact_and_pausing} {}

  [[nodiscard]] std::span<const Promise> promises() const override { return promises_; }

  bool begin_execution() override { return !std::exchange(has_run_, true); }

  Agent choose(std::span<const Agent> enabled) override {
    while (next_ < schedule_.size()) {
      const Move move = schedule_[next_++];
      variant_ = move.variant;
      if (is_exact_ || std::ranges::find(enabled, Agent{move.agent}) != enabled.end()) {
        return last_ = Agent{move.agent};
      }
    }
    if (pauses_) return no_agent;
    variant_ = 0;
    return last_ = std::ranges::min(enabled, {},
                                    [&](Agent next) { return switching_cost(last_, next); });
  }

  std::uint32_t pick(std::uint32_t count) override { return std::min(variant_, count - 1); }

  std::uint32_t place(Candidates& candidates) override {
    if (variant_ == 0) return candidates.latest();
    const auto positions =
        candidates.positions(is_exact_ ? RunningOrder::any : RunningOrder::real_time);
    return positions[std::min<std::size_t>(variant_, positions.size() - 1)];
  }

  bool waits_for_warp() override { return variant_ == 0; }
  bool splits_move() override { return variant_ != 0; }
  [[nodiscard]] bool is_retracing() const override { return is_exact_ && next_ < schedule_.size(); }

 private:
  std::vector<Move> schedule_;
  std::vector<Promise> promises_;
  bool is_exact_;
  bool pauses_;
  std::size_t next_ = 0;
  Agent last_{};
  std::uint32_t variant_ = 0;
  bool has_run_ = false;
};

AccessKey key_of(const Trace& trace, std::uint32_t index) {
  const auto key_without_ordinal = [&](const Step& step) {
    return AccessKey{trace.operations[step.operation].actor, step.address.offset, step.action};
  };
  AccessKey key = key_without_ordinal(trace.steps[index]);
  key.ordinal = static_cast<std::uint32_t>(
      std::ranges::count(std::span{trace.steps}.first(index), key, key_without_ordinal));
  return key;
}

std::vector<Promise> promises_of(const Trace& trace) {
  std::vector<Promise> promises;
  for (const Reordering& one : trace.reorderings) {
    if (one.type != Reordering::Type::early) continue;
    const Step& read = trace.steps[one.step];
    const auto words = read.words.items();
    Word high = 0;
    if (words.size() > 1) {
      const auto digits = words[1].json();
      std::from_chars(digits.data(), digits.data() + digits.size(), high);
    }
    promises.push_back({key_of(trace, one.step), key_of(trace, one.write), {read.result, high}});
  }
  return promises;
}

}  // namespace

std::unique_ptr<Strategy> follow(std::vector<Move> schedule) {
  return std::make_unique<Replay>(std::move(schedule), std::vector<Promise>{}, Manner::loose);
}

std::unique_ptr<Strategy> retrace(const Trace& trace) {
  return std::make_unique<Replay>(trace.schedule, promises_of(trace), Manner::exact);
}

std::unique_ptr<Strategy> retrace_and_pause(const Trace& trace) {
  return std::make_unique<Replay>(trace.schedule, promises_of(trace), Manner::exact_and_pausing);
}

}  // namespace heddle::model
