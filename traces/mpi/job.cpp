#include "traces/mpi/job.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace heddle::mpi {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t calls_kept = 3;

std::vector<fs::path> journals_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code no_folder;
  for (const auto& entry : fs::directory_iterator{folder, no_folder}) {
    if (entry.path().extension() == extension) files.push_back(entry);
  }
  return files;
}

void attach(std::map<std::int64_t, std::int64_t>& regions, Stretch region) {
  auto [start, end] = std::pair{region.start, region.start + region.size};
  for (auto after = regions.upper_bound(end);
       after != regions.begin() && std::prev(after)->second >= start;) {
    start = std::min(start, std::prev(after)->first);
    end = std::max(end, std::prev(after)->second);
    regions.erase(std::prev(after));
  }
  regions[start] = end;
}

bool has_finalized(const std::deque<Call>& calls) {
  return !calls.empty() && calls.back().name() == "MPI_Finalize";
}

}  // namespace

Job::Job(const fs::path& folder) {
  for (const auto& file : journals_in(folder)) {
    RankJournal journal{file};
    if (!journal.joined) continue;
    const auto rank = journal.joined->rank;
    if (!journals.emplace(rank, std::move(journal)).second) {
      throw Error{"the command ran more than one MPI job; watch one at a time"};
    }
  }
  for (auto& [rank, journal] : journals) survey(rank, journal);
}

void Job::survey(std::int32_t rank, RankJournal& journal) {
  std::set<std::pair<std::uint32_t, std::uint64_t>> seen;
  std::map<std::uint64_t, Exposure*> own;
  const auto take_windows = [&] {
    for (const Window& window : std::exchange(journal.windows, {})) {
      own[window.id] = &(exposures[{window.id, window.member}] = {rank, window.size, window.unit});
    }
    for (const auto& [window, region] : std::exchange(journal.attachments, {})) {
      if (own.contains(window)) attach(own[window]->regions, region);
    }
  };
  const auto note = [&](Site site) { seen.emplace(site.module, site.offset); };
  auto& last = last_calls[rank];
  while (const Call* call = journal.next()) {
    ++calls;
    if (call->shape.members > 1 && call->shape.communicator == 0) ++unmatched;
    if (call->shape.members == 0 && call->shape.receive.form != Side::absent &&
        call->shape.window == 0)
      ++unmatched;
    note(call->shape.site);
    if (call->damage) note(call->damage->allocated);
    take_windows();
    if (last.size() == calls_kept) last.pop_front();
    last.push_back(*call);
  }
  take_windows();
  if (journal.damage) note(journal.damage->allocated);
  if (journal.damage && !last.empty()) last.back().late_damage = journal.damage;
  for (const auto& [module, offset] : seen) sites[journal.modules[module]][offset];
}

std::string Job::gap() const {
  const auto ranks = journals.empty() ? 0 : journals.begin()->second.joined->ranks;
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
