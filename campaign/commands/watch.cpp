#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "base/host.hpp"
#include "base/symbols.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/tally.hpp"
#include "campaign/watch_endings.hpp"
#include "checker/checker.hpp"
#include "core/settings.hpp"
#include "stress/watch/driver/driver.hpp"
#include "traces/mpi/merge.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// Fills in each site's file and line, or where the module has none, its address.
void look_up(mpi::Sites& sites) {
  for (auto& [module, names] : sites) {
    const Symbols symbols{module};
    for (auto& [address, name] : names) {
      const auto source = symbols.line_at(address);
      name = source ? fmt::format("{}:{}", source->file.filename().string(), source->line)
                    : fmt::format("{}+{:#x}", fs::path{module}.filename().string(), address);
    }
  }
}

// It has the first trace that does not hold, or else the last. Nothing is saved.
Result verdict_on(mpi::Job& job, Origin origin, std::vector<Fault> faults) {
  auto& first = job.journals.begin()->second;
  origin.protocol = fs::path{first.modules[1]}.filename();
  origin.kind = TraceKind::mpi_calls;
  origin.route = Route::native;
  origin.backend = watch_backend;
  origin.emulated = false;
  origin.facts["mpi"] = first.library;
  if (const auto gap = job.gap(); !gap.empty()) faults.push_back({Fault::Type::limit, gap});

  Result result{.origin = std::make_shared<const Origin>(std::move(origin)),
                .actors = job.journals.size(),
                .operations = job.calls};
  Checker checker{{}};
  mpi::merge(job, result.origin, faults, [&](const Trace& trace) {
    result.finding = checker.check(trace);
    result.trace = trace;
    return result.finding.holds() ? Flow::go_on : Flow::stop;
  });
  if (result.finding.holds()) {
    result.coverage = Coverage::sampled;
    result.finding.message = fmt::format("{} by {} broke no rule.", counted(job.calls, "call"),
                                         counted(job.journals.size(), "rank"));
  }
  if (job.unmatched > 0) {
    result.notes.push_back(
        fmt::format("Neither compared between ranks nor held to a window: {} on communicators that "
                    "watch does not follow.",
                    counted(job.unmatched, "call")));
  }
  return result;
}

// Another host's writes may show late, and another thread may be at work.
bool can_be_judged_live(const mpi::Job& job) {
  const auto host = host_name();
  return std::ranges::all_of(job.journals,
                             [&](const auto& rank) { return rank.second.host == host; });
}

// A program that waits is stopped soon if it has broken a rule, and otherwise only after `hang-ms`.
std::optional<Fault> suspect(const watch::Watch& watch, const WaitClock& quiet) {
  mpi::Job job{watch.journals};
  if (!can_be_judged_live(job)) return std::nullopt;
  if (job.is_waiting() && verdict_on(job, watch.origin, {}).finding.violated())
    return Fault{Fault::Type::killed, "The program was stopped, as all its ranks waited"};
  return standstill_of(job, quiet,
                       std::chrono::milliseconds{watch.origin.settings.integer("hang-ms")});
}

Error nothing_watched(const Ending& ending, const fs::path& journals) {
  if (!fs::exists(journals)) return Error{"the folder " + journals.string() + " has gone"};
  watch::ensure_room(journals);
  if (!ending.succeeded()) {
    return Error{fmt::format("the command {} before any process of it had got through MPI_Init",
                             ending.describe())};
  }
  return Error{fmt::format(
      "the command ended, and no process of it left a journal in {}. A rank that got through "
      "MPI_Init and could not write there has said so. Otherwise a host does not see heddle's "
      "libraries, or the program does not load the MPI that heddle was built with",
      journals.string())};
}

Result conclude(mpi::Job& job, const Origin& origin, std::optional<Fault> fault,
                const fs::path& out) {
  look_up(job.sites);
  Result result = verdict_on(job, origin, fault ? std::vector{*fault} : std::vector<Fault>{});
  save_evidence(result, *result.trace, out);
  return result;
}

struct Scratch {
  fs::path folder;
  ~Scratch() {
    std::error_code left_behind;
    fs::remove_all(folder, left_behind);
  }
};

}  // namespace

Result watch_program(const std::vector<std::string>& command, const RunRequest& request) {
  Origin origin{.settings = resolve(watch::parameters(), {}, request.settings),
                .seed = request.seed_or_new(),
                .facts = build_facts()};
  origin.facts["command"] = fmt::format("{}", fmt::join(command, " "));
  const auto out = writable_out(request);
  const Scratch journals{fs::absolute(out) / fmt::format("watch-{:08x}", std::random_device{}())};
  const watch::Watch watch{command,
                           origin,
                           request.delays.value_or(false),
                           {request.time.value_or(Seconds::max()), request.stop},
                           journals.folder};
  auto [fault, ending] =
      watch::run(watch, {[&] { return mpi::progress_in(journals.folder); },
                         [&](const WaitClock& quiet) { return suspect(watch, quiet); }});
  mpi::Job job{journals.folder};
  if (job.journals.empty()) {
    if (request.stop.requested()) throw Interrupted{};
    if (fault)
      return {.finding = {.verdict = Verdict::inconclusive, .message = fault->message + '.'}};
    throw nothing_watched(ending, journals.folder);
  }
  return conclude(job, origin, fault ? fault : ending_of(job, ending), out);
}

Result recover_watch(const fs::path& folder) {
  mpi::Job job{folder};
  if (job.journals.empty()) throw Error{"its journals are empty"};
  const Fault killed{Fault::Type::killed,
                     "The watch was killed, and nothing that is left of it breaks a rule"};
  return conclude(job, {}, killed, folder.parent_path());
}

}  // namespace heddle
