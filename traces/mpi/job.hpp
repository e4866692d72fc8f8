// The journals of a watched job, and what a first pass over them tells.
#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "traces/mpi/rank_journal.hpp"

namespace heddle::mpi {

// One rank's part of a window.
struct Exposure {
  std::int32_t rank = 0;  // In the world.
  std::int64_t size = unknown;
  std::int64_t unit = 1;
  std::map<std::int64_t, std::int64_t>
      regions{};  // All that was ever attached: start to end, joined.
};

// The offsets of calls in each module, and once they are looked up, their "file:line".
using Sites = std::map<std::string, std::map<std::uint64_t, std::string>>;

struct Job {
  // It is an Error if the folder has journals of two jobs.
  explicit Job(const std::filesystem::path& folder);

  // Empty unless a rank has left no journal, or a part of one.
  [[nodiscard]] std::string gap() const;
  // Whether it has called MPI_Finalize, or whether all have.
  [[nodiscard]] bool has_finished(std::int32_t rank) const;
  [[nodiscard]] bool is_finished() const;
  // Whether every rank is inside a call or finished, and so none can help another.
  [[nodiscard]] bool is_waiting() const;

  std::map<std::int32_t, RankJournal> journals;  // By rank.
  std::map<std::int32_t, std::deque<Call>> last_calls;
  std::map<std::pair<std::uint64_t, std::int32_t>, Exposure> exposures;  // By window and member.
  Sites sites;
  std::uint64_t calls = 0;
  std::uint64_t unmatched = 0;  // Calls on communicators that were not followed.

 private:
  void survey(std::int32_t rank, RankJournal& journal);
};

bool holds_calls(const std::filesystem::path& folder);

// How much has been written. It is cheap.
std::uint64_t progress_in(const std::filesystem::path& folder);

}  // namespace heddle::mpi
