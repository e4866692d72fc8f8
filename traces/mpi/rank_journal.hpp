// One rank's journal of MPI calls, read in place. Memory does not grow with its length.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/mapped_file.hpp"
#include "core/mpi/decoder.hpp"
#include "traces/journal/journal.hpp"

namespace heddle::mpi {

class RankJournal {
 public:
  // A file that does not start as a journal has no rank yet.
  RankJournal(const std::filesystem::path& file, Places& places);

  // Goes on to the next event, and returns false if there is none.
  bool advance(bool only_calls = false);
  void rewind();

  // A call's times are moved by `joined->epoch`.
  [[nodiscard]] const Event& event() const { return event_; }
  // Moved likewise. An event that has none follows the last at once.
  [[nodiscard]] std::int64_t time() const { return time_; }
  [[nodiscard]] const Decoder& decoder() const { return *decoder_; }

  std::optional<record::Joined> joined;
  std::string host;
  std::string library;

 private:
  void note_time();

  MappedFile file_;
  journal::Cursor cursor_;
  Places& places_;
  std::optional<Decoder> decoder_;
  std::optional<Resolved> resolved_;
  Event event_;
  std::int64_t time_ = 0;
  std::uint64_t entries_ = 0;
};

}  // namespace heddle::mpi
