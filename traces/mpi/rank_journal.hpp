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

  // A monostate at the end. Times are moved by `joined->epoch`.
  Event next(bool only_calls = false);
  void rewind();

  [[nodiscard]] const Decoder& decoder() const { return *decoder_; }

  std::optional<record::Joined> joined;
  std::string host;
  std::string library;

 private:
  MappedFile file_;
  journal::Cursor cursor_;
  Places& places_;
  std::optional<Decoder> decoder_;
  std::optional<Resolved> resolved_;
  std::uint64_t entries_ = 0;
};

}  // namespace heddle::mpi
