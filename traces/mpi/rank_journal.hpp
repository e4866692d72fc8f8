// One rank's journal of MPI calls, read in place. Memory does not grow with its length.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/mapped_file.hpp"
#include "traces/journal/journal.hpp"
#include "traces/journal/mpi_calls.hpp"

namespace heddle::mpi {

using namespace journal::mpi;
using journal::mpi::Shape, journal::mpi::Site;  // heddle has others of these names.

struct Call {
  Shape shape{};
  journal::Bytes tail{};     // The shape's.
  std::uint64_t digest = 0;  // Of both.
  Called times{};
  std::uint64_t number = 0;             // Among its rank's calls.
  std::optional<Damage> damage{};       // Seen before it.
  std::optional<Damage> late_damage{};  // Seen in a crash, in it or after it.

  [[nodiscard]] std::string_view name() const { return shape.name.data(); }
  [[nodiscard]] bool has_returned() const { return times.returned != unknown; }
};

class RankJournal {
 public:
  // A file that does not start as a journal has no rank yet.
  explicit RankJournal(const std::filesystem::path& file);

  // Null at the end. It is valid until the next.
  const Call* next();
  void rewind();

  std::optional<Joined> joined;
  std::string host;
  std::string library;

  // What has been read so far.
  std::map<std::uint32_t, std::string> modules;
  std::unordered_map<std::uint64_t, journal::Entry> datatypes;
  std::optional<Damage> damage;  // Unless a call has taken it.
  std::vector<Window> windows;   // Whoever wants these two takes them away.
  std::vector<Attached> attachments;

 private:
  void note(const journal::Entry& entry);

  MappedFile file_;
  journal::Cursor cursor_;
  std::unordered_map<std::uint64_t, Call> slots_;
  std::uint64_t calls_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace heddle::mpi
