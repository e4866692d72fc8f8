#include "checker/mpi/meetings.hpp"

#include "checker/mpi/rules.hpp"

namespace heddle::mpi {
namespace {

bool hears_all_alike(const Form& form) {
  return form.pattern == Pattern::barrier ||
         (form.pattern == Pattern::all && !form.receive.varies() && form.hears_from(0));
}

}  // namespace

// Of two groups, the one with the lower first rank comes first. A window counts its own calls.
void Meetings::enter(Pending& pending) {
  const Call& call = pending.entrance.call;
  const Group& group = *call->group;
  const bool is_second = !group.remote.empty() && group.remote.front() < group.ranks.front();
  const auto id =
      call->role == Role::fence || call->role == Role::free_window ? call->window : group.id;
  const std::pair key{id, counts_[{id, call.rank}]++};
  if (call->role == Role::free_window) counts_.erase({id, call.rank});
  auto& open = open_[key];
  if (!open) {
    open = Counted<Meeting>::make(is_second ? group.remote : group.ranks,
                                  is_second ? group.ranks : group.remote);
  }
  pending.meeting = open;
  Meeting& meeting = *open;
  const auto index = static_cast<std::size_t>(call->member) + (is_second ? group.remote.size() : 0);
  meeting.members.at(index) = pending.entrance;
  meeting.of_all.join(pending.entrance.clock);
  if (++meeting.made < meeting.members.size()) return;
  judge(meeting, 0);
  if (hears_all_alike(*call.form) && std::ssize(meeting.ranks) == run_.circumstances.ranks)
    run_.settle_suspicion();
  open_.erase(key);
}

void Meetings::judge(const Meeting& meeting, std::int64_t skipped_by) {
  calls_.clear();
  for (const Entrance& member : meeting.members) {
    if (member.is_made()) calls_.push_back(member.call);
  }
  run_.report(check_meeting(calls_, skipped_by));
}

bool Meetings::can_leave(const Pending& pending) {
  const Meeting& meeting = *pending.meeting;
  const Form& form = *pending.entrance.call.form;
  if (meeting.made == meeting.members.size()) return true;
  if (hears_all_alike(form)) return false;
  for (std::size_t n = 0; n < meeting.members.size(); ++n) {
    if (!meeting.members[n].is_made() && form.hears_from(static_cast<std::int32_t>(n)))
      return false;
  }
  return true;
}

// Where the pattern is not known, it may have heard from all that have come. A large communicator
// is taken so too, since to tell its members apart would cost the cube of its size.
void Meetings::leave(const Pending& pending, ActorId actor) {
  constexpr std::int32_t most_told_apart = 128;
  const Meeting& meeting = *pending.meeting;
  const Form& form = *pending.entrance.call.form;
  if (form.pattern == Pattern::unknown) run_.is_ordered_by_time = true;
  if (form.members > most_told_apart && !hears_all_alike(form)) {
    run_.remarks.note("Each collective call of over 128 ranks was taken to order all of them.");
  }
  if (form.pattern == Pattern::unknown || hears_all_alike(form) || form.members > most_told_apart)
    return run_.actors.acquire(actor, meeting.of_all);
  for (std::size_t n = 0; n < meeting.members.size(); ++n) {
    if (form.hears_from(static_cast<std::int32_t>(n)))
      run_.actors.acquire(actor, meeting.members[n].clock);
  }
}

void Meetings::judge_the_open(const std::vector<bool>& have_finished) {
  for (const auto& [key, meeting] : open_) {
    std::int64_t skipped_by = 0;
    for (std::size_t n = 0; n < meeting->members.size(); ++n) {
      const auto rank = static_cast<std::size_t>(meeting->ranks[n]);
      if (!meeting->members[n].is_made() && rank < have_finished.size() && have_finished[rank])
        ++skipped_by;
    }
    judge(*meeting, skipped_by);
  }
}

}  // namespace heddle::mpi
