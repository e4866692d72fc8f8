#include "checker/mpi/messages.hpp"

#include <fmt/format.h>

#include "checker/mpi/rules.hpp"

namespace heddle::mpi {

Messages::Envelope Messages::envelope_of(const Call& receive) {
  const Group& group = *receive->group;
  return {group.id, group.rank_of(receive.outcome.source), receive.rank, receive.outcome.tag};
}

Counted<Message> Messages::enter(const Envelope& envelope, const Entrance& entrance,
                                 Entrance Message::*side) {
  auto& queue = unpaired_[envelope];
  if (queue.empty() || ((*queue.front()).*side).is_made()) {
    auto& message = queue.emplace_back(Counted<Message>::make());
    (*message).*side = entrance;
    message->destination = std::get<2>(envelope);
    return message;
  }
  auto message = std::move(queue.front());
  queue.pop_front();
  if (queue.empty()) unpaired_.erase(envelope);
  (*message).*side = entrance;
  if (run_.knows_matching) {
    const Side& sent = message->send.call->send;
    run_.report(check_message(message->send.call, message->receive.call));
    if (sent.exists()) run_.report(check_room(message->receive.call, sent.count * sent.type->size));
  }
  return message;
}

void Messages::send(Pending& pending) {
  const Call& call = pending.entrance.call;
  const auto destination = call->group->rank_of(call->peer);
  if (destination < 0 || destination >= run_.circumstances.ranks) return;
  pending.sent =
      enter({call->group->id, call.rank, destination, call.tag}, pending.entrance, &Message::send);
}

void Messages::receive(Pending& pending) {
  const Envelope envelope = envelope_of(pending.entrance.call);
  if (std::get<1>(envelope) >= 0)
    pending.received = enter(envelope, pending.entrance, &Message::receive);
}

Counted<Message> Messages::probed_by(const Call& probe) const {
  const auto queue = unpaired_.find(envelope_of(probe));
  if (queue == unpaired_.end() || !queue->second.front()->send.is_made()) return {};
  return queue->second.front();
}

void Messages::report_leftovers() {
  for (const auto& [envelope, queue] : unpaired_) {
    const Entrance& send = queue.front()->send;
    if (!send.is_made()) continue;
    run_.report_or_note(
        Breach{
            Kind::mismatch,
            "dest",
            fmt::format(
                "rank {} called MPI_Finalize and never received this message, which has tag {}{}",
                queue.front()->destination, send.call.tag,
                queue.size() > 1 ? fmt::format(", or {} more like it", queue.size() - 1) : ""),
            {send.call}},
        run_.remarks.notes_leftovers, "leftovers");
  }
}

}  // namespace heddle::mpi
