#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "checker/mpi/rules.hpp"
#include "checker/mpi/signatures.hpp"

namespace heddle::mpi {
namespace {

struct Party {
  const Call* call;
  const Side* side;
  std::size_t quarrels = 0;

  [[nodiscard]] std::int32_t member() const { return (*call)->member; }
  [[nodiscard]] Wide count_for(const Party& peer) const {
    return side->portion_for(peer.member()).count;
  }
};

// The odd one out is to blame. `say` gives what a call does, as a phrase.
template <class Say>
std::optional<Breach> check_same(std::span<const Call> members, const char* argument, Say say) {
  std::map<std::string, std::size_t> votes;
  for (const Call& call : members) ++votes[say(call)];
  if (votes.size() == 1) return std::nullopt;
  const Call& usual = *std::ranges::max_element(members, {}, [&](const Call& one) {
    return std::tuple{votes[say(one)], one->name != "MPI_Finalize", -one->member};
  });
  const Call& odd =
      *std::ranges::find_if(members, [&](const Call& one) { return say(one) != say(usual); });
  const auto rest = votes[say(usual)] - 1;
  return Breach{
      Kind::mismatch,
      argument,
      fmt::format("it {}, but rank {} {} ({}){}", say(odd), usual.rank, say(usual),
                  abridged(usual->place), rest == 0 ? "" : fmt::format(", like {} more", rest)),
      {odd, usual}};
}

// In the other calls, each rank decides that for itself.
bool must_all_be_in_place(std::string_view name) {
  return name.find("ll") != std::string_view::npos || name.ends_with("_block");
}

std::optional<Breach> check_arguments(std::span<const Call> members) {
  const Form& first = *members.front().form;
  const auto is_like_first = [&](const Call& one) {
    return one->name == first.name && one->peer == first.peer &&
           one->reduction == first.reduction && one->send.is_in_place == first.send.is_in_place;
  };
  if (std::ranges::all_of(members, is_like_first)) return std::nullopt;
  auto breach =
      check_same(members, "comm", [](const Call& one) { return "calls " + abridged(one->name); });
  if (!breach) {
    breach = check_same(members, "root",
                        [](const Call& one) { return fmt::format("names root {}", one->peer); });
  }
  if (!breach) {
    breach = check_same(members, "op",
                        [](const Call& one) { return "reduces with " + abridged(one->reduction); });
  }
  if (breach || !must_all_be_in_place(first.name)) return breach;
  return check_same(members, "sendbuf", [](const Call& one) -> std::string {
    return one->send.is_in_place ? "passes MPI_IN_PLACE" : "passes a buffer of its own";
  });
}

Agreement compare(const Party& sender, const Party& receiver) {
  return compare(*sender.side->type, sender.count_for(receiver), *receiver.side->type,
                 receiver.count_for(sender));
}

std::vector<Party> parties_of(std::span<const Call> members, Side Form::*which) {
  std::vector<Party> parties;
  for (const Call& call : members) {
    if (const Side& side = (*call.form).*which; side.exists()) parties.push_back({&call, &side});
  }
  return parties;
}

// If no count varies by peer, all agree once all agree with the first of the other sort.
bool agree_at_a_glance(const std::vector<Party>& senders, const std::vector<Party>& receivers) {
  const auto is_even = [](const Party& one) {
    const auto& runs = one.side->type->runs;
    return !one.side->varies() && runs.size() == 1 && runs[0].name != "MPI_PACKED";
  };
  return std::ranges::all_of(senders,
                             [&](const Party& one) {
                               return is_even(one) &&
                                      compare(one, receivers.front()) == Agreement::agree;
                             }) &&
         std::ranges::all_of(receivers, [&](const Party& one) {
           return is_even(one) && compare(senders.front(), one) == Agreement::agree;
         });
}

std::string phrase_of(const Party& own, const Party& peer, const char* verb) {
  return fmt::format("{} {} ({} is {})", verb, amount_of(*own.side->type, own.count_for(peer)),
                     entry_of(*own.call->form, *own.side, own.side->name(1), peer.member()),
                     spelled(own.count_for(peer)));
}

Breach quarrel(const Party& culprit, const Party& other, bool sends, Agreement how) {
  const bool is_itself = culprit.call == other.call;
  Breach breach{Kind::mismatch,
                culprit.side->name(how == Agreement::types_differ ? 2 : 1),
                "",
                {*culprit.call}};
  const auto whom = is_itself                        ? "it"
                    : (*other.call)->is_collective() ? fmt::format("rank {}", other.call->rank)
                                                     : describe(*other.call);
  breach.what = fmt::format("{} is wrong: it {}, but {} {}", breach.argument,
                            phrase_of(culprit, other, sends ? "sends" : "receives"), whom,
                            phrase_of(other, culprit, sends ? "receives" : "sends"));
  if (!is_itself) breach.calls.push_back(*other.call);
  return breach;
}

// Every rank with something to send sends it to every rank that receives. Whoever disagrees with
// most is to blame; of two, not the root; and then the receiver.
std::optional<Breach> check_signatures(std::span<const Call> members) {
  auto senders = parties_of(members, &Form::send);
  auto receivers = parties_of(members, &Form::receive);
  if (senders.empty() || receivers.empty() || agree_at_a_glance(senders, receivers))
    return std::nullopt;
  for (Party& sender : senders) {
    for (Party& receiver : receivers) {
      if (compare(sender, receiver) == Agreement::agree) continue;
      ++sender.quarrels;
      ++receiver.quarrels;
    }
  }
  const auto blame = [](const Party& one) {
    return std::pair{one.quarrels, one.member() != (*one.call)->peer};
  };
  const Party& sender = *std::ranges::max_element(senders, {}, blame);
  const Party& receiver = *std::ranges::max_element(receivers, {}, blame);
  if (sender.quarrels == 0) return std::nullopt;
  const bool sends = blame(sender) > blame(receiver);
  const Party& culprit = sends ? sender : receiver;
  auto others = sends ? receivers : senders;
  std::ranges::stable_sort(others, {}, [&](const Party& one) { return one.call == culprit.call; });
  for (const Party& other : others) {
    const Agreement how = sends ? compare(culprit, other) : compare(other, culprit);
    if (how != Agreement::agree) return quarrel(culprit, other, sends, how);
  }
  return std::nullopt;
}

// A receiver may have more room than it needs.
std::optional<Agreement> misfit_of(const Side& sent, const Side& received) {
  if (!sent.exists() || !received.exists()) return std::nullopt;
  const Agreement how = compare(*sent.type, sent.count, *received.type, received.count);
  return how <= Agreement::sends_less ? std::nullopt : std::optional{how};
}

}  // namespace

std::optional<Breach> check_meeting(std::span<const Call> members, std::int64_t skipped_by) {
  auto breach = check_arguments(members);
  if (!breach && members.front()->role == Role::collective) breach = check_signatures(members);
  if (!breach && skipped_by > 0) {
    breach = {Kind::mismatch,
              "comm",
              fmt::format("{} of the communicator's {} ranks never made this call", skipped_by,
                          members.front()->members),
              {members.begin(), members.end()}};
  }
  if (breach) breach->skipped_by = skipped_by;
  return breach;
}

std::optional<Breach> check_message(const Call& send, const Call& receive) {
  const auto how = misfit_of(send->send, receive->receive);
  if (!how) return std::nullopt;
  return quarrel({&receive, &receive->receive}, {&send, &send->send}, false, *how);
}

std::optional<Breach> check_transfer(const Call& call) {
  for (const auto& [from, to] :
       {std::pair{&call->send, &call->target}, {&call->target, &call->receive}}) {
    const auto how = misfit_of(*from, *to);
    if (!how) continue;
    const auto phrase = [](const Side& side) {
      return fmt::format("{} and {} describe {}", side.name(1), side.name(2),
                         amount_of(*side.type, side.count));
    };
    return Breach{Kind::mismatch,
                  to->name(how == Agreement::types_differ ? 2 : 1),
                  fmt::format("{}, but {}", phrase(*from), phrase(*to)),
                  {call}};
  }
  return std::nullopt;
}

}  // namespace heddle::mpi
