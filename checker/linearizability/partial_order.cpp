#include "checker/linearizability/partial_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace heddle {

PartialOrder::PartialOrder(const Trace& trace) : links_(trace.operations.size()) {
  std::vector<std::uint32_t> in_order(trace.operations.size());
  std::iota(in_order.begin(), in_order.end(), 0);
  std::ranges::sort(in_order, {}, [&](std::uint32_t index) {
    const Operation& one = trace.operations[index];
    return std::tuple{one.actor, one.seq, one.called, index};
  });
  link(trace, in_order);
  const Scenario& scenario = trace.scenario;
  if (!trace.happens_before.empty() || !scenario.before.empty() || !scenario.after.empty()) {
    close(trace, in_order);
  }
}

void PartialOrder::link(const Trace& trace, std::span<const std::uint32_t> in_order) {
  const Scenario& scenario = trace.scenario;
  const Operation* previous = nullptr;
  Link link;
  for (const auto index : in_order) {
    const Operation& one = trace.operations[index];
    const bool follows =
        previous != nullptr && previous->actor == one.actor && !previous->pending() &&
        (previous->precedes(one) || (one.seq != Operation::no_seq && previous->seq < one.seq));
    link = follows ? Link{link.chain, link.index + 1} : Link{chains_++, 0};
    link.phase = 1;
    if (one.actor == Actor{0} && one.seq != Operation::no_seq && !scenario.actors.empty()) {
      if (one.seq < scenario.before.size()) link.phase = 0;
      if (one.seq >= scenario.before.size() + scenario.actors[0].size()) link.phase = 2;
    }
    links_[index] = link;
    previous = &one;
  }
}

// A machine records the last operation of each other actor that happens before a call, which is
// transitive already.
void PartialOrder::close(const Trace& trace, std::span<const std::uint32_t> in_order) {
  known_.assign(links_.size() * chains_, 0);
  const auto known_of = [&](std::uint32_t index) {
    return std::span{known_}.subspan(std::size_t{index} * chains_, chains_);
  };
  for (const auto [earlier, later] : trace.happens_before) {
    auto& count = known_of(later)[links_[earlier].chain];
    count = std::max(count, links_[earlier].index + 1);
  }
  for (std::size_t n = 1; n < in_order.size(); ++n) {
    if (links_[in_order[n]].index == 0) continue;
    const auto own = known_of(in_order[n]);
    std::ranges::transform(own, known_of(in_order[n - 1]), own.begin(), std::ranges::max);
  }
}

std::vector<std::vector<std::uint32_t>> PartialOrder::chains_among(
    std::span<const std::uint32_t> operations) const {
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_chain;
  for (const auto index : operations) by_chain[links_[index].chain].push_back(index);
  std::vector<std::vector<std::uint32_t>> chains;
  for (auto& [chain, members] : by_chain) {
    std::ranges::sort(members, {}, [&](std::uint32_t index) { return links_[index].index; });
    chains.push_back(std::move(members));
  }
  return chains;
}

}  // namespace heddle
