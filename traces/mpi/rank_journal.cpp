#include "traces/mpi/rank_journal.hpp"

namespace heddle::mpi {
namespace {

constexpr std::uint64_t entries_resident = 8192;

using journal::text_of;

}  // namespace

RankJournal::RankJournal(const std::filesystem::path& file) : file_{file}, cursor_{file_.bytes()} {
  if (cursor_.at_end() || !cursor_.peek().is<Joined>()) return;
  joined = cursor_.peek().as<Joined>();
  const auto texts = text_of(cursor_.peek().tail<Joined>());
  host = texts.substr(0, texts.find('\0'));
  library = texts.substr(std::min(host.size() + 1, texts.size()));
  library.erase(std::min(library.find_first_of(",\n"), library.size()));
}

// The rank may still be writing, and what was read before must stay all that there is.
void RankJournal::rewind() {
  cursor_.rewind();
  calls_ = 0;
  damage.reset();
}

const Call* RankJournal::next() {
  while (!cursor_.at_end()) {
    if (++entries_ % entries_resident == 0) file_.page_out();
    const journal::Entry entry = cursor_.next();
    if (!entry.is<Called>()) {
      note(entry);
      continue;
    }
    const auto times = entry.as<Called>();
    const auto slot = slots_.find(times.slot);
    if (slot == slots_.end()) throw Error{"a journal of MPI calls is damaged"};
    Call& call = slot->second;
    call.times = times;
    call.number = calls_++;
    call.damage = std::exchange(damage, std::nullopt);
    return &call;
  }
  return nullptr;
}

void RankJournal::note(const journal::Entry& entry) {
  if (entry.is<Shape>()) {
    const auto tail = entry.tail<Shape>();
    const std::string_view whole{text_of(tail).data() - sizeof(Shape), sizeof(Shape) + tail.size()};
    const auto shape = entry.as<Shape>();
    slots_[shape.slot] = {shape, tail, std::hash<std::string_view>{}(whole)};
  } else if (entry.is<Datatype>()) {
    datatypes.emplace(entry.as<Datatype>().id, entry);
  } else if (entry.is<Module>()) {
    modules[entry.as<Module>().number] = text_of(entry.tail<Module>());
  } else if (entry.is<Window>()) {
    windows.push_back(entry.as<Window>());
  } else if (entry.is<Attached>()) {
    attachments.push_back(entry.as<Attached>());
  } else if (entry.is<Damage>()) {
    damage = entry.as<Damage>();
  }
}

}  // namespace heddle::mpi
