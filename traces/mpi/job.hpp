// The journals of a watched job, and what a first pass over them tells.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "traces/mpi/rank_journal.hpp"

namespace heddle::mpi {

struct Job {
  // It is an Error if the folder has journals of two jobs.
  Job(const std::filesystem::path& folder, Places& places);

  // Empty unless a rank has left no journal, or a part of one.
  [[nodiscard]] std::string gap() const;
  // Whether it has called MPI_Finalize, or whether all have.
  [[nodiscard]] bool has_finished(std::int32_t rank) const;
  [[nodiscard]] bool is_finished() const;
  // Whether every rank is inside a call or finished, and so none can help another.
  [[nodiscard]] bool is_waiting() const;
  [[nodiscard]] bool has_several_hosts() const;
  [[nodiscard]] bool is_instrumented() const;

  std::map<std::int32_t, RankJournal> journals;  // By rank.
  std::map<std::int32_t, std::deque<Call>> last_calls;
  std::int32_t ranks = 0;
  std::uint64_t calls = 0;
  bool calls_at_once = false;  // Several threads of a rank may have been in MPI together.

 private:
  void survey(std::int32_t rank, RankJournal& journal);
};

bool holds_calls(const std::filesystem::path& folder);

// How much has been written. It is cheap.
std::uint64_t progress_in(const std::filesystem::path& folder);

}  // namespace heddle::mpi
