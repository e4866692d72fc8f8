#include "traces/mpi/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace heddle::mpi {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t calls_kept = 3;

std::vector<fs::path> journals_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator{folder, no_folder}) {
    if (entry.path().extension() == journal_extension) files.push_back(entry);
  }
  return files;
}

bool has_finalized(const std::deque<Call>& calls) {
  return !calls.empty() && calls.back()->role == Role::finalize;
}

}  // namespace

// The ranks of one host share its steady clock. The wall clock puts several hosts' roughly in
// order.
Job::Job(const fs::path& folder, Places& places) {
  std::map<std::string, std::int64_t> epochs;
  for (const auto& file : journals_in(folder)) {
    RankJournal journal{file, places};
    if (!journal.joined) continue;
    record::Joined& joined = *journal.joined;
    joined.epoch = epochs.try_emplace(journal.host, joined.epoch).first->second;
    if (journals.empty()) ranks = joined.ranks;
    if (joined.ranks != ranks || joined.rank < 0 || joined.rank >= ranks ||
        !journals.emplace(std::int32_t{joined.rank}, std::move(journal)).second) {
      throw Error{"the command ran more than one MPI job; watch one at a time"};
    }
  }
  for (auto& [rank, journal] : journals) survey(rank, journal);
}

void Job::survey(std::int32_t rank, RankJournal& journal) {
  std::array<Call, calls_kept> ring;
  std::size_t count = 0;
  while (journal.advance(true)) {
    const Call* call = std::get_if<Call>(&journal.event());
    if (call == nullptr) continue;
    calls_at_once = calls_at_once || (journal.joined->has_threads != 0 && call->thread != 0);
    ring[count++ % calls_kept] = *call;
  }
  calls += count;
  auto& last = last_calls[rank];
  for (auto n = count - std::min(count, calls_kept); n < count; ++n)
    last.push_back(ring[n % calls_kept]);
  if (const auto& overrun = journal.decoder().overrun(); overrun && !last.empty()) {
    last.back().overrun =
        Counted<const Overrun>::make(overrun->size, overrun->bytes, overrun->allocated, false);
  }
}

bool Job::has_several_hosts() const {
  return std::ranges::any_of(
      journals, [&](const auto& one) { return one.second.host != journals.begin()->second.host; });
}

bool Job::is_instrumented() const {
  return std::ranges::any_of(
      journals, [](const auto& one) { return one.second.joined->is_instrumented != 0; });
}

std::string Job::gap() const {
  for (std::int32_t rank = 0; rank < ranks; ++rank) {
    const auto found = journals.find(rank);
    if (found == journals.end()) {
      return fmt::format(
          "Rank {} left no journal. Each host must see heddle's libraries and the --out folder",
          rank);
    }
    if (const auto error = found->second.joined->error) {
      return system_error(fmt::format("Rank {} had to stop recording", rank),
                          static_cast<int>(error))
          .what();
    }
  }
  return "";
}

bool Job::has_finished(std::int32_t rank) const { return has_finalized(last_calls.at(rank)); }

bool Job::is_finished() const {
  return !journals.empty() && gap().empty() &&
         std::ranges::all_of(last_calls,
                             [](const auto& rank) { return has_finalized(rank.second); });
}

bool Job::is_waiting() const {
  const auto is_inside = [](const auto& rank) {
    return !rank.second.empty() && !rank.second.back().has_returned();
  };
  const auto is_idle = [&](const auto& rank) {
    return is_inside(rank) || has_finalized(rank.second);
  };
  return gap().empty() && std::ranges::any_of(last_calls, is_inside) &&
         std::ranges::all_of(last_calls, is_idle);
}

bool holds_calls(const fs::path& folder) { return !journals_in(folder).empty(); }

std::uint64_t progress_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& file : journals_in(folder)) {
    const MappedFile mapped{file};
    journal::Header header{};
    if (mapped.bytes().size() >= sizeof header)
      std::memcpy(&header, mapped.bytes().data(), sizeof header);
    bytes += header.used;
  }
  return bytes;
}

}  // namespace heddle::mpi
