// Pairs each message with its receive. Messages between two ranks with one tag do not overtake each
// other, so the nth that was sent went to the nth receive that reports that source and tag.
#pragma once

#include <deque>
#include <tuple>

#include "checker/mpi/pending.hpp"

namespace heddle::mpi {

class Messages {
 public:
  explicit Messages(Run& run) : run_{run} {}

  void send(Pending& pending);
  void receive(Pending& pending);
  // The message that a probe has met, or null if it has not been sent yet.
  [[nodiscard]] Counted<Message> probed_by(const Call& probe) const;

  // All ranks have finished.
  void report_leftovers();

 private:
  // The communicator, the source, the destination and the tag.
  using Envelope = std::tuple<std::uint64_t, std::int32_t, std::int32_t, std::int32_t>;

  [[nodiscard]] static Envelope envelope_of(const Call& receive);
  Counted<Message> enter(const Envelope& envelope, const Entrance& entrance,
                         Entrance Message::*side);

  Run& run_;
  // Each of a queue's lacks the same side.
  absl::flat_hash_map<Envelope, std::deque<Counted<Message>>> unpaired_;
};

}  // namespace heddle::mpi
