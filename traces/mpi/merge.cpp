// The nth collective call of each member of a communicator belongs together. The journals are read
// as the ranks might have run, each until it waits for another, so few such meetings are open at
// once.
#include "traces/mpi/merge.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/random.hpp"
#include "traces/mpi/arguments.hpp"

namespace heddle::mpi {
namespace {

constexpr std::size_t operations_of_a_trace = 2048;

struct Part {
  std::int32_t rank;
  Call call;
};

class Merge {
 public:
  Merge(Job& job, std::shared_ptr<const Origin> origin, const TraceSink& sink)
      : job_{job}, sink_{sink} {
    trace_.origin = std::move(origin);
    trace_.layout = std::make_shared<const Layout>();
    for (auto& [rank, journal] : job.journals) {
      journal.rewind();
      readers_.emplace(rank, Reader{&journal});
      trace_.ranks.resize(std::max(trace_.ranks.size(), static_cast<std::size_t>(rank) + 1));
      trace_.ranks.back().host = journal.host;
    }
    trace_.scenario.actors.resize(trace_.ranks.size());
    // A rank whose journal was cut may have attached more than it says.
    if (!job.gap().empty()) job.exposures.clear();
  }

  void run(const std::vector<Fault>& faults) {
    while (!is_stopped_ && sweep()) {
    }
    std::vector<std::pair<std::int64_t, const std::vector<Part>*>> unfinished;
    unfinished.reserve(open_.size());
    for (const auto& [key, parts] : open_)
      unfinished.emplace_back(parts.front().call.times.time, &parts);
    std::ranges::sort(unfinished, {}, [](const auto& one) { return one.first; });
    for (const auto& [time, parts] : unfinished) add_meeting(*parts, skippers_of(*parts));
    if (is_stopped_) return;
    for (const auto& [rank, calls] : job_.last_calls) {
      for (const Call& call : calls) add({rank, call}, std::nullopt);
    }
    trace_.faults = faults;
    lend();
  }

 private:
  struct Reader {
    RankJournal* journal;
    absl::flat_hash_map<std::uint64_t, std::uint64_t> made{};  // Collective calls, by communicator.
    bool waits = false;
    bool is_at_end = false;
  };

  // The members that are missing, less every other rank that might yet come.
  [[nodiscard]] std::int64_t skippers_of(const std::vector<Part>& parts) const {
    if (!job_.gap().empty()) return 0;
    auto skippers = parts.front().call.shape.members - std::ssize(parts);
    for (const auto& [rank, reader] : readers_) skippers -= job_.has_finished(rank) ? 0 : 1;
    for (const Part& part : parts) skippers += job_.has_finished(part.rank) ? 0 : 1;
    return std::max<std::int64_t>(skippers, 0);
  }

  // Returns whether anything is left. If all wait, as in a deadlock, all go on.
  bool sweep() {
    const auto can_go = [](const auto& one) { return !one.second.waits && !one.second.is_at_end; };
    const bool is_stuck = std::ranges::none_of(readers_, can_go);
    for (auto& [rank, reader] : readers_) {
      if (is_stuck) reader.waits = false;
      if (!reader.waits && !reader.is_at_end) read(rank, reader);
    }
    return std::ranges::any_of(readers_, [](const auto& one) { return !one.second.is_at_end; });
  }

  void read(std::int32_t rank, Reader& reader) {
    const Call* call = reader.journal->next();
    reader.journal->windows.clear();
    reader.journal->attachments.clear();
    reader.is_at_end = call == nullptr;
    if (reader.is_at_end) return;
    const auto communicator = call->shape.communicator;
    if (communicator == 0) return add_meeting(std::array{Part{rank, *call}}, 0);
    const auto meeting =
        open_.try_emplace(std::pair{communicator, reader.made[communicator]++}).first;
    meeting->second.push_back({rank, *call});
    reader.waits = true;
    if (std::ssize(meeting->second) < call->shape.members) return;
    for (const Part& part : meeting->second) readers_.at(part.rank).waits = false;
    add_meeting(meeting->second, 0);
    open_.erase(meeting);
  }

  void add_meeting(std::span<const Part> parts, std::int64_t skipped_by) {
    std::uint64_t digest = 0;
    for (const auto& [rank, call] : parts) {
      digest += derive(call.digest, static_cast<std::uint64_t>(rank)) + (call.damage ? 1 : 0);
    }
    if (is_stopped_ || !seen_.insert(digest).second) return;
    const bool is_collective = parts.front().call.shape.communicator != 0;
    const Meeting meeting{meetings_++, skipped_by};
    for (const Part& part : parts) add(part, is_collective ? std::optional{meeting} : std::nullopt);
    if (trace_.operations.size() >= operations_of_a_trace) lend();
  }

  void add(Part part, std::optional<Meeting> meeting) {
    auto& [rank, call] = part;
    if (!added_.emplace(rank, call.number).second) return;
    if (const Call& last = job_.last_calls.at(rank).back(); last.number == call.number)
      call.late_damage = last.late_damage;
    const auto name = std::ranges::find(trace_.names, call.name()) - trace_.names.begin();
    if (name == std::ssize(trace_.names)) trace_.names.emplace_back(call.name());
    trace_.operations.push_back({
        .called = Time{call.times.time},
        .returned = call.has_returned() ? Time{std::max(call.times.returned, call.times.time)}
                                        : Time::never,
        .arg = argument_of(job_, rank, call, meeting, *trace_.values),
        .id = trace_.values->integer(std::ssize(trace_.operations)),
        .actor = static_cast<Actor>(rank),
        .name = static_cast<std::uint32_t>(name),
    });
  }

  void lend() {
    is_stopped_ = sink_(trace_) == Flow::stop;
    trace_.operations.clear();
    trace_.values = std::make_shared<ValuePool>();
    seen_.clear();
    added_.clear();
  }

  Job& job_;
  const TraceSink& sink_;
  std::map<std::int32_t, Reader> readers_;
  absl::flat_hash_map<std::pair<std::uint64_t, std::uint64_t>, std::vector<Part>> open_;
  Trace trace_;
  absl::flat_hash_set<std::uint64_t> seen_;
  absl::flat_hash_set<std::pair<std::int32_t, std::uint64_t>> added_;
  std::int64_t meetings_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

void merge(Job& job, std::shared_ptr<const Origin> origin, const std::vector<Fault>& faults,
           const TraceSink& sink) {
  Merge{job, std::move(origin), sink}.run(faults);
}

}  // namespace heddle::mpi
