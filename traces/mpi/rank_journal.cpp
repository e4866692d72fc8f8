#include "traces/mpi/rank_journal.hpp"

#include <algorithm>
#include <utility>

namespace heddle::mpi {

RankJournal::RankJournal(const std::filesystem::path& file, Places& places)
    : file_{file}, cursor_{file_.bytes()}, places_{places} {
  if (cursor_.at_end() || !cursor_.peek().is<record::Joined>()) return;
  joined = cursor_.peek().as<record::Joined>();
  const auto texts = journal::text_of(cursor_.peek().tail<record::Joined>());
  host = texts.substr(0, texts.find('\0'));
  library = texts.substr(std::min(host.size() + 1, texts.size()));
  library.erase(std::min(library.find_first_of(",\n"), library.size()));
  rewind();
}

// The rank may still be writing, and what was read before must stay all that there is.
void RankJournal::rewind() {
  cursor_.rewind();
  decoder_.emplace(joined->rank, places_);
  resolved_.reset();
  time_ = 0;
}

// A call's outcome was filled in later, and so is known from its start.
bool RankJournal::advance(bool only_calls) {
  constexpr std::uint64_t entries_resident = 4096;
  if (resolved_) {
    event_ = *std::exchange(resolved_, std::nullopt);
    return true;
  }
  while (!cursor_.at_end()) {
    if (++entries_ % entries_resident == 0) file_.page_out();
    const journal::Entry entry = cursor_.next();
    if (only_calls && entry.type() >= record::returned && entry.type() <= record::changed) continue;
    if (!decoder_->read(entry.type(), entry.bytes(), event_)) continue;
    if (Call* call = std::get_if<Call>(&event_)) {
      call->time += joined->epoch;
      if (call->has_returned()) call->returned += joined->epoch;
      if (call->outcome.source >= 0 && !only_calls) resolved_ = {call->number, call->outcome};
    }
    note_time();
    return true;
  }
  return false;
}

void RankJournal::note_time() {
  const auto own_time = [&](const auto& event) {
    if constexpr (std::is_same_v<decltype(event), const Call&>) {
      time_ = std::max(time_, event.time);
    } else if constexpr (requires { event.time; }) {
      time_ = std::max(time_, event.time + joined->epoch);
    }
  };
  std::visit(own_time, event_);
}

}  // namespace heddle::mpi
