#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "checker/mpi/rules.hpp"
#include "checker/mpi/side.hpp"

namespace heddle::mpi {
namespace {

struct Party {
  std::uint32_t operation;
  Side side;
  std::int64_t member;
  bool is_root;
  std::size_t quarrels = 0;
};

// The odd one out is to blame. `say` gives what an operation does, as a phrase.
template <class Say>
std::optional<Breach> check_same(const Trace& trace, std::span<const std::uint32_t> members,
                                 const char* argument, Say say) {
  std::map<std::string, std::size_t> votes;
  for (const auto index : members) ++votes[say(trace.operations[index])];
  if (votes.size() == 1) return std::nullopt;
  const auto standing = [&](std::uint32_t index) {
    const Operation& one = trace.operations[index];
    return std::tuple{votes[say(one)], trace.names[one.name] != "MPI_Finalize",
                      -one.arg.field("member").integer()};
  };
  const auto usual = *std::ranges::max_element(members, {}, standing);
  const auto odd = *std::ranges::find_if(members, [&](std::uint32_t i) {
    return say(trace.operations[i]) != say(trace.operations[usual]);
  });
  const Operation& other = trace.operations[usual];
  const auto rest = votes[say(other)] - 1;
  return Breach{
      Kind::mismatch,
      argument,
      fmt::format("it {}, but {} {} ({}){}", say(trace.operations[odd]),
                  describe(trace, other.actor), say(other), abridged(other.arg.field("at").text()),
                  rest == 0 ? "" : fmt::format(", like {} more", rest)),
      {odd, usual}};
}

Agreement compare(const Party& sender, const Party& receiver) {
  return compare(sender.side, sender.side.count_for(receiver.member), receiver.side,
                 receiver.side.count_for(sender.member));
}

std::vector<Party> parties_of(const Trace& trace, std::span<const std::uint32_t> members,
                              const char* which) {
  std::vector<Party> parties;
  for (const auto index : members) {
    const Value call = trace.operations[index].arg;
    const Side side{call, which};
    if (side.exists())
      parties.push_back({index, side, call.field("member").integer(),
                         call.field("member") == call.field("root")});
  }
  return parties;
}

// If no count varies by peer, all agree once all agree with the first of the other sort.
bool agree_at_a_glance(const std::vector<Party>& senders, const std::vector<Party>& receivers) {
  const auto is_even = [](const Party& one) {
    return !one.side.varies() && one.side.type("runs").items().size() == 1 &&
           one.side.type("runs")[0][0].text() != "MPI_PACKED";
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

Breach quarrel(const Trace& trace, const Party& culprit, const Party& other, bool sends,
               Agreement how) {
  const auto phrase = [](const Party& own, const Party& peer, bool is_sender) {
    return fmt::format("{} {} ({} is {})", is_sender ? "sends" : "receives",
                       own.side.amount(own.side.count_for(peer.member)),
                       own.side.entry(own.side.count_name(), peer.member),
                       spelled(own.side.count_for(peer.member)));
  };
  const bool is_itself = culprit.operation == other.operation;
  Breach breach{
      Kind::mismatch,
      how == Agreement::types_differ ? culprit.side.type_name() : culprit.side.count_name(),
      "",
      {culprit.operation}};
  breach.what =
      fmt::format("{} is wrong: it {}, but {} {}", breach.argument, phrase(culprit, other, sends),
                  is_itself ? "it" : describe(trace, trace.operations[other.operation].actor),
                  phrase(other, culprit, !sends));
  if (!is_itself) breach.operations.push_back(other.operation);
  return breach;
}

// Every rank with something to send sends it to every rank that receives. Whoever disagrees with
// most is to blame; of two, not the root; and then the receiver.
std::optional<Breach> check_signatures(const Trace& trace, std::span<const std::uint32_t> members) {
  auto senders = parties_of(trace, members, "send");
  auto receivers = parties_of(trace, members, "receive");
  if (senders.empty() || receivers.empty() || agree_at_a_glance(senders, receivers))
    return std::nullopt;
  for (Party& sender : senders) {
    for (Party& receiver : receivers) {
      if (compare(sender, receiver) == Agreement::agree) continue;
      ++sender.quarrels;
      ++receiver.quarrels;
    }
  }
  const auto blame = [](const Party& one) { return std::pair{one.quarrels, !one.is_root}; };
  const Party& sender = *std::ranges::max_element(senders, {}, blame);
  const Party& receiver = *std::ranges::max_element(receivers, {}, blame);
  const bool sends = blame(sender) > blame(receiver);
  const Party& culprit = sends ? sender : receiver;
  auto others = sends ? receivers : senders;
  std::ranges::stable_sort(others, {},
                           [&](const Party& one) { return one.operation == culprit.operation; });
  for (const Party& other : others) {
    const Agreement how = sends ? compare(culprit, other) : compare(other, culprit);
    if (how != Agreement::agree) return quarrel(trace, culprit, other, sends, how);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Breach> check_meeting(const Trace& trace, std::span<const std::uint32_t> members) {
  auto breach = check_same(trace, members, "comm", [&](const Operation& one) {
    return "calls " + abridged(trace.names[one.name]);
  });
  if (!breach)
    breach = check_same(trace, members, "root", [](const Operation& one) {
      return "names root " + describe(one.arg.field("root"));
    });
  if (!breach)
    breach = check_same(trace, members, "op", [](const Operation& one) {
      return "reduces with " + abridged(one.arg.field("op").text());
    });
  if (!breach) breach = check_signatures(trace, members);
  const Value first = trace.operations[members.front()].arg;
  if (breach || first.field("skipped_by").integer() == 0) return breach;
  return Breach{Kind::mismatch,
                "comm",
                fmt::format("{} of the communicator's {} ranks never made this call",
                            first.field("skipped_by").integer(), first.field("members").integer()),
                {members.begin(), members.end()}};
}

}  // namespace heddle::mpi
