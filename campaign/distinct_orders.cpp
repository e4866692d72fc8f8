#include "campaign/distinct_orders.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
#include "core/action.hpp"

namespace heddle {
namespace {

constexpr std::uint64_t bits = std::uint64_t{1} << 26U;
constexpr double recent_rounds = 64;
// So the best pattern is used this many times more often than one that finds nothing.
constexpr double greatest_weight = 7;

}  // namespace

void DistinctOrders::add(const Trace& round) {
  if (round.steps.empty()) return;
  is_seen_.resize(bits);
  auto bit = is_seen_[hash_of(round) % bits];
  const bool is_new = !bit;
  bit = true;
  ++rounds_;
  if (is_new) {
    ++set_;
    last_new_ = rounds_;
  }
  double& novelty = novelty_.at(round.delay_pattern);
  novelty += ((is_new ? 1 : 0) - novelty) / recent_rounds;
}

std::uint64_t DistinctOrders::hash_of(const Trace& round) {
  reads_.clear();
  for (const Step& step : round.steps) {
    if (!touches_memory(step.action) || !has_result(step.action)) continue;
    const auto read = Hash::of(step.operation, step.site.line, step.address.offset, step.result,
                               step.words.hash());
    if (reads_.empty() || reads_.back() != read.low) reads_.push_back(read.low);
  }
  std::ranges::sort(reads_);
  reads_.erase(std::unique(reads_.begin(), reads_.end()), reads_.end());
  Hash hash;
  for (const Operation& one : round.operations)
    hash.add(one.actor, one.name, one.key.hash(), one.arg.hash());
  return hash.add_bytes(std::as_bytes(std::span{reads_})).add_bytes(round.memory).low;
}

// Orders that share a bit are made up for by linear counting (Whang, Vander-Zanden and Taylor,
// 1990). Once most bits are set, it can no longer tell that a run has stopped finding new ones.
std::optional<OrdersSeen> DistinctOrders::seen() const {
  if (rounds_ == 0) return std::nullopt;
  const double full = static_cast<double>(std::min(set_, bits - 1)) / bits;
  const auto estimate = static_cast<std::uint64_t>(std::llround(-std::log1p(-full) * bits));
  return OrdersSeen{std::min(estimate, rounds_), 4 * last_new_ > 3 * rounds_ || 2 * set_ > bits};
}

DelayWeights DistinctOrders::delay_weights() const {
  const double best = std::max(std::ranges::max(novelty_), 1 / (recent_rounds * recent_rounds));
  DelayWeights weights;
  std::ranges::transform(novelty_, weights.begin(), [&](double novelty) {
    return static_cast<std::uint8_t>(std::lround(greatest_weight * novelty / best));
  });
  return weights;
}

}  // namespace heddle
