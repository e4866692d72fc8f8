// The life of a window, and the calls that synchronise on it.
#include "checker/mpi/windows.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::mpi {

Windows::Window* Windows::window_of(const Call& call) const {
  const auto found = windows_.find(call->window);
  if (found == windows_.end() || call->members != std::ssize(found->second->parts)) return nullptr;
  return found->second.get();
}

void Windows::create(const Call& call) {
  auto& window = windows_[call->window];
  if (!window) {
    window = std::make_unique<Window>();
    window->id = call->window;
    window->parts.resize(static_cast<std::size_t>(call->members));
  }
  if (window_of(call) == nullptr) return;
  (*window)[call->member].exposure = {call.rank, call->has(dynamic) ? unknown : call.operand,
                                      call->unit};
  if (call->has(dynamic) || call->send.exists()) place(call, call.send);
}

void Windows::place(const Call& creation, std::int64_t base) {
  Window* window = window_of(creation);
  if (window == nullptr) return;
  (*window)[creation->member].base = base;
  views_[static_cast<std::size_t>(creation.rank)].push_back(
      {{base, creation.operand}, window, creation->member, creation->member});
}

void Windows::add_alias(std::int32_t rank, const record::Alias& alias) {
  auto& views = views_[static_cast<std::size_t>(rank)];
  const auto own =
      std::ranges::find_if(views, [&](const View& one) { return one.window->id == alias.window; });
  if (own == views.end() || alias.member < 0 || alias.member >= std::ssize(own->window->parts))
    return;
  own->window->is_shared = true;
  views.push_back(
      {alias.bytes, own->window, static_cast<std::int32_t>(alias.member), own->own_member});
}

// An access that may still come is in a race with it.
void Windows::detach(Window& window, const Call& call) {
  auto& regions = window[call->member].exposure.regions;
  const auto region = regions.find(call.send);
  if (region == regions.end()) {
    return run_.report(Breach{Kind::invalid_access,
                              "base",
                              "base is not the start of a region that is attached",
                              {call}});
  }
  const Stretch bytes{region->first, region->second - region->first};
  Access access{call, nullptr, true};
  access.is_in_a_window = true;
  races_.add(call.rank, {&bytes, 1}, std::move(access));
  regions.erase(region);
}

void Windows::enter(Pending& pending) {
  const Call& call = pending.entrance.call;
  if (call->role == Role::create_window) return create(call);
  Window* window = window_of(call);
  if (window == nullptr || call->peer == no_rank) return;
  if (call->peer != unknown && call->peer != all_ranks && call->group->rank_of(call->peer) < 0)
    return;  // MPI refuses it.
  Part& own = (*window)[call->member];
  if (auto why = own.epochs.objection_to(call); !why.empty())
    return run_.report(Breach{Kind::invalid_access, "epoch", std::move(why), {call}});
  if (call->role == Role::access) {
    access(*window, pending);
  } else if (call->role == Role::attach) {
    auto& end = own.exposure.regions[call.send];
    end = std::max(end, call.send + call.operand);
    std::erase_if(own.freed, [&](const auto& block) {
      return Stretch{block.first, block.second.operand}.overlaps({call.send, call.operand});
    });
  } else if (call->role == Role::detach) {
    detach(*window, call);
  } else {
    synchronise(*window, pending);
  }
  if (call->role != Role::wait_for_origins) own.epochs.follow(call);
}

// What a call completes counts as complete from its start, since its thread does nothing else until
// it returns. What it releases then has that in it.
void Windows::synchronise(Window& window, Pending& pending) {
  const Call& call = pending.entrance.call;
  Part& own = window[call->member];
  const ActorId actor = run_.actor_of(call);
  races_.note_sync(call.rank, call->role == Role::fence || call->role == Role::post);
  if (call->role == Role::fence || call->role == Role::flush || call->role == Role::unlock)
    complete(own, pending, true);
  if (call->role == Role::flush_local || call->role == Role::complete)
    complete(own, pending, false);
  if (call->role == Role::unlock) release_lock(window, pending);
  if (call->role == Role::lock && call->has(exclusive)) {
    run_.is_ordered_by_time = true;
    if (!run_.doubt) run_.doubt = std::exchange(run_.suspicion, std::nullopt);
    run_.suspicion.reset();
  }
  if (call->role == Role::post) {
    own.epochs.follow(call);
    for (const int origin : *own.epochs.origins)
      run_.actors.release(actor, window[origin].posts[call->member].emplace_back());
  }
  if (call->role != Role::complete) return;
  for (const int target : *own.epochs.targets) {
    Closed& closed = window[target].closings[call->member].emplace_back();
    closed.accesses = own.batches[target].remote;
    own.batches.erase(target);
    run_.actors.release(actor, closed.clock);
  }
}

void Windows::complete(Part& own, Pending& pending, bool is_remote_too) {
  const Call& call = pending.entrance.call;
  const bool is_for_all = call->peer < 0;
  auto one = is_for_all ? own.batches.begin() : own.batches.find(call->peer);
  while (one != own.batches.end() && (is_for_all || one->first == call->peer)) {
    Batch& batch = one->second;
    pending.has_completed_an_access = true;
    if (batch.local) races_.complete(*std::exchange(batch.local, {}), call);
    for (const auto& request : batch.of_requests) races_.complete(*request, call);
    batch.of_requests.clear();
    std::ranges::move(batch.fetches, std::back_inserter(pending.fetches));
    batch.fetches.clear();
    if (batch.remote && is_remote_too) races_.complete(*std::exchange(batch.remote, {}), call);
    one = batch.remote ? std::next(one) : own.batches.erase(one);
  }
}

void Windows::release_lock(Window& window, Pending& pending) {
  const Call& unlock = pending.entrance.call;
  const HeldLock lock = window[unlock->member].epochs.locks.at(unlock->peer);
  if (lock.window == 0) return;
  pending.lock = lock;
  const ActorId actor = run_.actor_of(unlock);
  if (unlock->peer == all_ranks) return run_.actors.release(actor, window.of_locks_on_all);
  Part& target = window[unlock->peer];
  run_.actors.release(actor,
                      lock.is_exclusive ? target.of_exclusive_locks : target.of_shared_locks);
  if (lock.is_exclusive) window.of_exclusive_locks.join(target.of_exclusive_locks);
}

void Windows::acquire_lock(Window& window, std::int32_t target, HeldLock lock, ActorId actor) {
  if (lock.window == 0) return;
  if (target == all_ranks) return run_.actors.acquire(actor, window.of_exclusive_locks);
  run_.actors.acquire(actor, window[target].of_exclusive_locks);
  if (!lock.is_exclusive) return;
  run_.actors.acquire(actor, window[target].of_shared_locks);
  run_.actors.acquire(actor, window.of_locks_on_all);
}

bool Windows::can_leave(const Pending& pending) const {
  const Call& call = pending.entrance.call;
  const bool awaits_partners = call->role == Role::start || call->role == Role::wait_for_origins;
  Window* window = awaits_partners ? window_of(call) : nullptr;
  if (window == nullptr) return true;
  Part& own = (*window)[call->member];
  const auto& partners = call->role == Role::start ? own.epochs.targets : own.epochs.origins;
  return !partners || std::ranges::none_of(*partners, [&](int partner) {
    return call->role == Role::start ? own.posts[partner].empty() : own.closings[partner].empty();
  });
}

// MPI may take a lock as late as the call that completes an access under it.
void Windows::leave(const Pending& pending, ActorId actor) {
  const Call& call = pending.entrance.call;
  acquire_fetches(pending, actor);
  Window* window = window_of(call);
  if (window == nullptr) return;
  Part& own = (*window)[call->member];
  for (const auto& [target, lock] : own.epochs.locks) {
    const bool may_be_late =
        call->role == Role::lock && target >= 0 && target != call->member && !window->is_shared;
    if (!may_be_late && (call->peer < 0 || target == call->peer || target == all_ranks))
      acquire_lock(*window, target, lock, actor);
  }
  if (pending.lock && pending.has_completed_an_access)
    acquire_lock(*window, call->peer, *pending.lock, actor);
  if (call->role == Role::start && own.epochs.targets) {
    for (const int target : *own.epochs.targets) {
      if (own.posts[target].empty()) continue;
      if (!call->has(no_check)) run_.actors.acquire(actor, own.posts[target].front());
      own.posts[target].pop_front();
    }
  } else if (call->role == Role::wait_for_origins && own.epochs.origins) {
    for (const int origin : *own.epochs.origins) {
      if (own.closings[origin].empty()) continue;
      const Closed& closed = own.closings[origin].front();
      run_.actors.acquire(actor, closed.clock);
      if (closed.accesses) races_.complete(*closed.accesses, call);
      own.closings[origin].pop_front();
    }
    own.epochs.follow(call);
  } else if (call->role == Role::free_window) {
    std::erase_if(views_[static_cast<std::size_t>(call.rank)],
                  [&](const View& one) { return one.window == window; });
    if (++window->freed_by == window->parts.size()) windows_.erase(call->window);
  }
}

void Windows::report_incomplete(const Call& finalize) {
  for (const View& view : views_[static_cast<std::size_t>(finalize.rank)]) {
    for (const auto& [target, batch] : (*view.window)[view.own_member].batches) {
      const auto& open = batch.remote ? batch.remote : batch.local;
      if (!open) continue;
      run_.report(
          Breach{Kind::invalid_access,
                 "epoch",
                 fmt::format("nothing completes it: {} is missing before MPI_Finalize", open->cure),
                 {batch.first, finalize}});
    }
  }
}

}  // namespace heddle::mpi
