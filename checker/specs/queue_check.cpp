// The direct check for an unbounded queue whose values differ. What it finds wrong is wrong with a
// capacity too.
//
// Such a history is linearizable unless a value comes out wrongly, one value overtakes another, or
// a dequeue finds nothing while something is certainly there (Henzinger, Sezgin and Vafeiadis,
// "Aspect-oriented linearizability proofs", 2013; Bouajjani, Emmi, Enea and Hamza, 2015). Each of
// those only gets likelier as a dequeue is called later, and the sooner for an older value. So the
// best that pending dequeues can do is to take, in order of call, the oldest values that are left.
#include "checker/linearizability/sorting.hpp"
#include "checker/specs/direct.hpp"
#include "checker/specs/stays.hpp"

namespace heddle {
namespace {

std::optional<Finding> check_order(const Stays& stays) {
  const auto& all = stays.all();
  auto older = all.begin();
  const Stay* last_to_go = nullptr;
  for (const auto n : order_of(all.size(), [&](std::uint32_t n) { return all[n].put_call; })) {
    for (; older != all.end() && older->put_return < all[n].put_call; ++older) {
      if (last_to_go == nullptr || older->take_call > last_to_go->take_call) last_to_go = &*older;
    }
    if (last_to_go != nullptr && all[n].take_return < last_to_go->take_call) {
      return stays.overtaken(all[n], *last_to_go, "earlier");
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> check_queue(const History& history) {
  Stays stays{history, {"queue", "enqueued", "dequeued"}};
  if (stays.has_repeats()) return check_unique_values(history, check_queue);
  if (stays.mismatch()) return stays.mismatch();
  const auto unended = stays.unended();
  for (std::size_t n = 0; n < std::min(unended.size(), stays.pending_takes().size()); ++n) {
    stays.end_from(unended[n], stays.pending_takes()[n]);
  }
  if (auto finding = check_order(stays)) return finding;
  if (auto finding = stays.check_empty_takes()) return finding;
  if (capacity_in(history.settings())) return std::nullopt;
  return holds_by_timestamps(history);
}

}  // namespace heddle
