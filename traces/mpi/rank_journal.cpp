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
}

// A call's outcome was filled in later, and so is known from its start.
Event RankJournal::next(bool only_calls) {
  constexpr std::uint64_t entries_resident = 4096;
  if (resolved_) return *std::exchange(resolved_, std::nullopt);
  while (!cursor_.at_end()) {
    if (++entries_ % entries_resident == 0) file_.page_out();
    const journal::Entry entry = cursor_.next();
    if (only_calls && entry.type() >= record::returned && entry.type() <= record::changed) continue;
    Event event = decoder_->read(entry.type(), entry.bytes());
    if (Call* call = std::get_if<Call>(&event)) {
      call->time += joined->epoch;
      if (call->has_returned()) call->returned += joined->epoch;
      if (call->outcome.source >= 0 && !only_calls) resolved_ = {call->number, call->outcome};
    }
    if (!std::holds_alternative<std::monostate>(event)) return event;
  }
  return {};
}

}  // namespace heddle::mpi
