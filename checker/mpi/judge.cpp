#include "checker/mpi/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checker/mpi/rules.hpp"

namespace heddle::mpi {
namespace {

bool moves_data(const Form& form) {
  return form.role == Role::collective || form.role == Role::message || form.role == Role::access;
}

bool is_wildcard(const Form& form) { return form.source == any_rank; }

}  // namespace

Judge::Judge(const Circumstances& circumstances, Remarks& remarks)
    : run_{circumstances, remarks},
      ranks_(static_cast<std::size_t>(circumstances.ranks)),
      have_finished_(ranks_.size()) {
  if (!circumstances.calls_at_once) return;
  run_.knows_matching = false;
  remarks.note(
      "Several threads of a rank called MPI, so it is not known which receive got which message. "
      "Their signatures, messages left over and reliance on buffering were not checked.");
}

void Judge::lose_track(std::string_view what) {
  if (!std::exchange(run_.knows_order, false)) return;
  run_.knows_matching = false;
  run_.remarks.note(fmt::format(
      "Races between ranks, and the rules for messages, were not checked, because of {}.", what));
}

const Pending* Judge::innermost(std::int32_t rank, std::uint64_t thread) const {
  const auto& open = ranks_[static_cast<std::size_t>(rank)].open;
  const auto found = std::find_if(open.rbegin(), open.rend(), [&](const Pending& one) {
    return one.entrance.call.thread == thread;
  });
  return found == open.rend() ? nullptr : &*found;
}

bool Judge::is_ready(std::int32_t rank, const Event& event) const {
  if (!run_.knows_order) return true;
  if (const auto* returned = std::get_if<record::Returned>(&event)) {
    const Pending* pending = innermost(rank, returned->thread);
    return pending == nullptr || can_leave(*pending);
  }
  const auto* completed = std::get_if<record::Completed>(&event);
  if (completed == nullptr) return true;
  const auto& requests = ranks_[static_cast<std::size_t>(rank)].requests;
  const auto found = requests.find(completed->request);
  return found == requests.end() || can_leave(found->second);
}

bool Judge::can_leave(const Pending& pending) const {
  const Call& call = pending.entrance.call;
  if (call->role == Role::probe) {
    return !run_.circumstances.has_several_hosts || !call->group || call.outcome.source < 0 ||
           messages_.probed_by(call);
  }
  return (!pending.received || pending.received->send.is_made()) &&
         (!pending.sent || !call->has(synchronous) || pending.sent->receive.is_made()) &&
         (!pending.meeting || Meetings::can_leave(pending)) && windows_.can_leave(pending);
}

void Judge::take(std::int32_t rank, const Event& event) {
  std::visit([&](const auto& one) { on(rank, one); }, event);
}

void Judge::on(std::int32_t rank, const Call& call) {
  if (call->role >= Role::load) {
    const Stretch bytes{call.send, call.operand};
    if (at(rank).are_accesses_ordered || call->role == Role::free)
      windows_.access_locally({&bytes, 1}, {call, nullptr, call->role != Role::load});
    return;
  }
  if (call.outcome.source == record::Outcome::undone) return;
  run_.report(check_alone(call));
  Pending pending{call, buffering_.position_of(rank)};
  enter(pending);
  for (Races::Suspect& suspect : races_.suspects) {
    const auto receive = at(rank).requests.find(suspect.receive->call.number);
    if (receive != at(rank).requests.end() && pending.sent) {
      receive->second.sent_meanwhile.emplace_back(pending.sent, std::move(suspect));
    } else {
      races_.report(rank, suspect.bytes, *suspect.receive, suspect.send);
    }
  }
  races_.suspects.clear();
  if (call->has(gives_request)) {
    at(rank).requests.emplace(call.number, std::move(pending));
  } else if (!is_instant(call->role, call->traits)) {
    at(rank).open.push_back(std::move(pending));
  }
}

void Judge::enter(Pending& pending) {
  const Call& call = pending.entrance.call;
  if (call->role == Role::free_request) return free_request(call);
  if (call->role == Role::finalize) finalize(call);
  if (call->window != 0 && call->group) windows_.enter(pending);
  if (moves_data(*call.form)) {
    run_.report(check_aliasing(call));
    if (call->has(gives_request) && !pending.buffers)
      pending.buffers = Counted<Completion>::make("MPI_Wait");
    use_buffer(pending, call->send, call.send, false);
    if (call->compared != 0) use_buffer(pending, call->send, call->compared, false);
    if (pending.buffers) use_buffer(pending, call->receive, call.receive, true);
  }
  if (!call->is_collective() && call->role != Role::message) return;
  if (!call->group) {
    if (call->peer != unknown || call->source != unknown || call->is_collective())
      lose_track("calls on a communicator that heddle does not follow");
    return;
  }
  run_.actors.release(run_.actor_of(call), pending.entrance.clock);
  if (call->is_collective()) return meetings_.enter(pending);
  messages_.send(pending);
  if (is_wildcard(*call.form)) ++at(call.rank).wildcards;
}

// A blocking call reads at its start and writes at its end.
void Judge::use_buffer(const Pending& pending, const Side& side, std::int64_t address,
                       bool writes) {
  const Call& call = pending.entrance.call;
  if (side.portions.empty() || (call->role == Role::access && !pending.buffers) ||
      (writes && call->pattern == Pattern::exclusive_prefix && call->member == 0)) {
    return;
  }
  bytes_.clear();
  for (Portion portion : side.portions) {
    if (writes && call->role == Role::message) portion = side.portion_of(call.outcome.amount);
    if (!side.list_bytes(address, portion, bytes_)) return run_.remarks.note(too_many_pieces);
  }
  windows_.access_locally(bytes_, {call, &side, writes, pending.buffers});
}

void Judge::on(std::int32_t rank, const Resolved& resolved) {
  Rank& own = at(rank);
  const auto request = own.requests.find(resolved.call);
  const auto open = std::ranges::find(own.open, resolved.call,
                                      [](const Pending& one) { return one.entrance.call.number; });
  if (request == own.requests.end() && open == own.open.end()) return;
  Pending& pending = request != own.requests.end() ? request->second : *open;
  Call& call = pending.entrance.call;
  call.outcome = resolved.outcome;
  if (call->role == Role::create_window) windows_.place(call, call.outcome.amount);
  if (call->role == Role::message && call->group) messages_.receive(pending);
}

void Judge::take_message(const Pending& pending, ActorId actor) {
  Message& message = *pending.received;
  run_.actors.acquire(actor, message.send.clock);
  if (pending.entrance.call->role == Role::probe) return;
  message.receiver = actor;
  message.received_at = run_.actors.clock(actor)[actor];
  for (const auto& [sent, suspect] : pending.sent_meanwhile) {
    if (sent->received_at != 0 && message.send.clock[sent->receiver] >= sent->received_at) {
      run_.remarks.note(
          "A rank sent from the buffer of a pending receive, whose message was an answer to that. "
          "The two cannot overlap, but MPI forbids it.");
    } else if (run_.knows_matching) {
      races_.report(pending.entrance.call.rank, suspect.bytes, *suspect.receive, suspect.send);
    }
  }
}

void Judge::leave(Pending& pending, const Call& by) {
  const Call& call = pending.entrance.call;
  const ActorId actor = run_.actor_of(by);
  if (call->role == Role::probe && call->group) pending.received = messages_.probed_by(call);
  if (pending.received) take_message(pending, actor);
  if (pending.sent && call->has(synchronous))
    run_.actors.acquire(actor, pending.sent->receive.clock);
  if (pending.meeting) meetings_.leave(pending, actor);
  if (call->window != 0 && call->group) windows_.leave(pending, actor);
  if (pending.buffers) {
    races_.complete(*pending.buffers, by);
  } else if (moves_data(*call.form)) {
    use_buffer(pending, call->receive, call.receive, true);
  }
  auto& wildcards = at(call.rank).wildcards;
  buffering_.wait(by, pending, by->has(may_fail) || wildcards > 0 || is_wildcard(*call.form));
  if (call->role == Role::message && call->group && is_wildcard(*call.form)) --wildcards;
}

void Judge::on(std::int32_t rank, const record::Returned& returned) {
  auto& open = at(rank).open;
  const Pending* found = innermost(rank, returned.thread);
  if (found == nullptr) return;
  const auto pending = open.begin() + (found - open.data());
  leave(*pending, pending->entrance.call);
  open.erase(pending);
}

void Judge::on(std::int32_t rank, const record::Completed& completed) {
  const Pending* waiting = innermost(rank, completed.thread);
  auto request = at(rank).requests.extract(completed.request);
  if (request && waiting != nullptr) leave(request.mapped(), waiting->entrance.call);
}

// Only the program knows when such a request is complete.
void Judge::free_request(const Call& call) {
  auto request = at(call.rank).requests.extract(static_cast<std::uint64_t>(call.operand));
  if (!request) return;
  const Pending& pending = request.mapped();
  if (pending.buffers) races_.complete(*pending.buffers, call);
  if (is_wildcard(*pending.entrance.call.form) && !pending.received &&
      pending.entrance.call.outcome.source != record::Outcome::undone) {
    lose_track("a receive from any source whose request was freed");
  }
}

void Judge::finalize(const Call& call) {
  have_finished_[static_cast<std::size_t>(call.rank)] = true;
  for (const auto& [number, pending] : at(call.rank).requests) {
    if (pending.buffers && pending.buffers->is_done()) continue;
    run_.report_or_note(
        Breach{Kind::mismatch,
               "request",
               "its request is still pending at MPI_Finalize. Nothing has waited for it, "
               "tested it with success or freed it",
               {pending.entrance.call, call}},
        run_.remarks.notes_leftovers, "leftovers");
  }
  windows_.report_incomplete(call);
}

void Judge::on(std::int32_t rank, const Landed& landed) {
  windows_.land(rank, landed.call, landed.has_written);
}

void Judge::on(std::int32_t rank, const record::Alias& alias) { windows_.add_alias(rank, alias); }

void Judge::on(std::int32_t rank, const record::Ordered& ordered) {
  using record::Ordered;
  if (ordered.how == Ordered::section)
    return run_.actors.enter_section(rank, ordered.thread, ordered.key);
  const ActorId actor = run_.actors.of(rank, ordered.thread);
  const auto key = windows_.key_of(rank, ordered.key);
  if (ordered.how == Ordered::acquire) {
    Clock released;
    run_.released.add_to(released, key);
    run_.actors.acquire(actor, released);
  } else {
    run_.actors.release(actor, run_.released[key]);
  }
  run_.actors.set_idle(actor, ordered.how == Ordered::leave);
}

void Judge::on(std::int32_t rank, const record::Changed& changed) {
  const Access* read = races_.pending(rank, changed.call, changed.bytes);
  if (read == nullptr || run_.breach || run_.remarks.ignores(read->call)) return;
  run_.report(Breach{
      Kind::data_race,
      read->side->name(0),
      fmt::format("{} was changed while this call was still reading it: {} is missing before the "
                  "change",
                  read->side->name(0), read->end->cure),
      {read->call}});
}

void Judge::on(std::int32_t rank, const Unfollowed& unfollowed) {
  if (unfollowed.loss == record::Unfollowed::calls) return lose_track(unfollowed.what);
  if (unfollowed.loss == record::Unfollowed::arguments) {
    return run_.remarks.note(
        fmt::format("The buffers and types of {} were not checked.", unfollowed.what));
  }
  if (unfollowed.loss == record::Unfollowed::order_of_threads)
    at(rank).are_accesses_ordered = false;
  run_.remarks.note(
      fmt::format("Some loads and stores were not checked, because of {}.", unfollowed.what));
}

void Judge::finish(bool is_whole) {
  meetings_.judge_the_open(is_whole ? have_finished_ : std::vector<bool>{});
  run_.settle_suspicion();
  if (!is_whole || run_.breach || std::ranges::count(have_finished_, false) > 0) return;
  if (run_.knows_matching) messages_.report_leftovers();
  buffering_.advance();
}

}  // namespace heddle::mpi
