// The accesses to a window's memory, and the order that its atomics give.
#include <fmt/format.h>

#include <algorithm>

#include "checker/mpi/rules.hpp"
#include "checker/mpi/windows.hpp"

namespace heddle::mpi {
namespace {

// An atomic of more elements counts as one on all of its target's memory.
constexpr std::int64_t most_elements_told_apart = 16;
constexpr std::int64_t key_of_large_atomics = -1;
constexpr std::int64_t key_of_small_atomics = -2;

const char* cure_for(Epochs::Mode mode, bool is_remote) {
  switch (mode) {
    case Epochs::Mode::fence: return "MPI_Win_fence";
    case Epochs::Mode::start: return is_remote ? "the target's MPI_Win_wait" : "MPI_Win_complete";
    default: return is_remote ? "MPI_Win_flush" : "MPI_Win_flush_local";
  }
}

Counted<Completion> opened(Counted<Completion>& completion, const char* cure) {
  if (!completion) completion = Counted<Completion>::make(cure);
  return completion;
}

bool is_attached_somewhere(const Exposure& exposure, Stretch bytes) {
  const auto after = exposure.regions.lower_bound(bytes.end());
  return after != exposure.regions.begin() && std::prev(after)->second > bytes.start;
}

}  // namespace

// A read is over once its result is there, and a write only when it is complete at its target.
void Windows::access(Window& window, Pending& pending) {
  const Call& call = pending.entrance.call;
  const Side& side = call->target;
  Part& own = window[call->member];
  const Part& target = window[call->peer];
  run_.report(check_transfer(call));
  if (auto stray = check_target(call, target.exposure)) {
    if (target.exposure.size != unknown) return run_.report(std::move(stray));
    return run_.report_of_two_ranks(*std::move(stray));
  }
  const Epochs::Mode mode = own.epochs.mode_for(call->peer);
  Batch& batch = own.batches[call->peer];
  if (!batch.remote && (!batch.local || call->has(writes_target))) batch.first = call;
  if (call->has(gives_request)) {
    if (!batch.of_requests.empty() && batch.of_requests.back()->is_done())
      std::erase_if(batch.of_requests, [](const auto& one) { return one->is_done(); });
    batch.of_requests.push_back(opened(pending.buffers, "MPI_Wait"));
  } else {
    pending.buffers = opened(batch.local, cure_for(mode, false));
  }
  if (side.portions.empty()) return;

  bytes_.clear();
  const auto address = target.base + call.operand * target.exposure.unit;
  if (!side.list_bytes(address, side.portions.front(), bytes_))
    return run_.remarks.note(too_many_pieces);
  if (!is_still_allocated(target, call)) return;
  const bool writes = call->has(writes_target);
  Access access{call, &side, writes,
                writes ? opened(batch.remote, cure_for(mode, true)) : pending.buffers};
  access.is_in_a_window = true;
  access.base = target.base;
  if (const HeldLock* lock = own.epochs.lock_on(call->peer)) access.lock = *lock;
  const auto& runs = side.type->runs;
  const auto element = runs.empty() ? 1 : std::max<std::int64_t>(runs.front().size, 1);
  if (call->has(atomic) && !runs.empty()) {
    access.family = runs.front().family;
    access.phase = bytes_.front().start % element;
  }
  races_.add(target.exposure.rank, bytes_, std::move(access));
  if (call->has(atomic)) order_by(pending, batch, target.exposure.rank, element);
}

bool Windows::is_still_allocated(const Part& target, const Call& call) {
  for (std::size_t n = 0; n < bytes_.size() && !target.freed.empty(); ++n) {
    const auto after = target.freed.lower_bound(bytes_[n].end());
    if (after == target.freed.begin()) continue;
    const Call& free = std::prev(after)->second;
    if (free.send + free.operand <= bytes_[n].start) continue;
    run_.report_of_two_ranks(
        {Kind::invalid_access,
         "target_disp",
         fmt::format("it reaches memory of the window that rank {} has freed ({})", free.rank,
                     free->place),
         {call, free}});
    return false;
  }
  return true;
}

void Windows::order_by(Pending& pending, Batch& batch, std::int32_t owner, std::int64_t element) {
  const Call& call = pending.entrance.call;
  const auto order = Counted<AtomicOrder>::make(owner, Stretch{bytes_.front().start, element});
  const bool is_large =
      call->target.count * call->target.type->size > most_elements_told_apart * element;
  order->released_at.emplace_back(owner, is_large ? key_of_large_atomics : key_of_small_atomics);
  order->acquired_from.emplace_back(owner, key_of_large_atomics);
  if (is_large) order->acquired_from.emplace_back(owner, key_of_small_atomics);
  for (std::size_t n = 0; n < bytes_.size() && !is_large; ++n) {
    for (auto at = bytes_[n].start; at < bytes_[n].end(); at += element) {
      order->released_at.emplace_back(owner, at);
      order->acquired_from.emplace_back(owner, at);
    }
  }
  if (call->has(writes_target)) run_.actors.release(run_.actor_of(call), order->start);
  if (call->receive.exists()) {
    if (call->has(gives_request)) pending.fetches.push_back(order);
    const auto was_acquired = [](const auto& one) { return one->acquired_from.empty(); };
    auto& fetches = batch.fetches;
    if (!fetches.empty() && was_acquired(fetches.back()))
      fetches.erase(std::remove_if(fetches.begin(), fetches.end(), was_acquired), fetches.end());
    fetches.push_back(order);
  }
  if (run_.circumstances.has_landings) {
    in_flight_[{call.rank, call.number}] = order;
  } else if (call->has(writes_target)) {
    for (const auto& key : order->released_at) run_.released[key].join(order->start);
  }
}

void Windows::land(std::int32_t rank, std::uint64_t call, bool has_written) {
  const auto found = in_flight_.find(std::pair{rank, call});
  if (found == in_flight_.end()) return;
  AtomicOrder& order = *found->second;
  for (const auto& key : order.acquired_from) run_.released.add_to(order.seen, key);
  for (std::size_t n = 0; has_written && n < order.released_at.size(); ++n)
    run_.released[order.released_at[n]].join(order.start);
}

void Windows::acquire_fetches(const Pending& pending, ActorId actor) {
  for (const auto& fetch : pending.fetches) {
    if (!run_.circumstances.has_landings) {
      run_.is_ordered_by_time = true;
      for (const auto& key : fetch->acquired_from) run_.released.add_to(fetch->seen, key);
    }
    fetch->acquired_from.clear();
    run_.actors.acquire(actor, fetch->seen);
    races_.note_read(fetch->owner, fetch->first_element, fetch->seen, actor);
  }
}

void Windows::access_locally(std::span<const Stretch> bytes, Access&& access) {
  if (bytes.empty()) return;
  const Call& call = access.call;
  const auto start = std::ranges::min(bytes, {}, &Stretch::start).start;
  const Stretch hull{start, std::ranges::max(bytes, {}, &Stretch::end).end() - start};
  for (const View& view : views_[static_cast<std::size_t>(call.rank)]) {
    Part& part = (*view.window)[view.member];
    const bool is_dynamic = part.exposure.size == unknown;
    if (is_dynamic ? !is_attached_somewhere(part.exposure, hull) : !view.bytes.overlaps(hull))
      continue;
    const HeldLock* lock = (*view.window)[view.own_member].epochs.lock_on(view.member);
    if (view.member == view.own_member) {
      if (call->role == Role::free) part.freed[hull.start] = call;
      access.is_in_a_window = true;
      access.base = part.base;
      if (lock != nullptr) access.lock = *lock;
      continue;
    }
    std::vector<Stretch> theirs;
    for (const Stretch one : bytes) {
      const auto from = std::max(one.start, view.bytes.start);
      const auto to = std::min(one.end(), view.bytes.end());
      if (from < to) theirs.push_back({from - view.bytes.start + part.base, to - from});
    }
    Access shared = access;
    shared.is_in_a_window = true;
    shared.base = part.base;
    shared.lock = lock == nullptr ? HeldLock{} : *lock;
    races_.add(part.exposure.rank, theirs, std::move(shared));
  }
  const auto rank = call.rank;
  races_.add(rank, bytes, std::move(access));
}

ReleasedClocks::Key Windows::key_of(std::int32_t rank, std::int64_t address) const {
  for (const View& view : views_[static_cast<std::size_t>(rank)]) {
    const Part& part = (*view.window)[view.member];
    if (view.bytes.overlaps({address, 1}))
      return {part.exposure.rank, address - view.bytes.start + part.base};
  }
  return {rank, address};
}

}  // namespace heddle::mpi
