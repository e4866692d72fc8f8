#include "campaign/commands/watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "base/host.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/tally.hpp"
#include "campaign/watch_endings.hpp"
#include "campaign/watch_judge.hpp"
#include "checker/checker.hpp"
#include "core/mpi/stored.hpp"
#include "core/settings.hpp"
#include "stress/watch/driver/driver.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr const char* saw_only_calls =
    "The program was not built with `heddle build`, so its own loads and stores were not seen. "
    "Only "
    "its MPI calls were checked, and whether what they were sending changed.";

Fault doubt_about(const mpi::Breach& breach) {
  return {Fault::Type::limit,
          fmt::format("{} may be wrong: {}. But the ranks ran on several hosts and used locks or "
                      "atomics, whose order their clocks cannot show. Run it on one host",
                      describe(breach.calls.front()), breach.what)};
}

// Its trace has the calls that broke a rule, and each rank's last. Nothing is saved.
Result verdict_on(mpi::Job& job, Origin origin, std::vector<Fault> faults) {
  auto& first = job.journals.begin()->second;
  if (origin.protocol.empty()) origin.protocol = fs::path{first.decoder().program()}.filename();
  origin.kind = TraceKind::mpi_calls;
  origin.route = Route::native;
  origin.backend = watch_backend;
  origin.emulated = false;
  origin.facts["mpi"] = first.library;
  if (const auto gap = job.gap(); !gap.empty()) faults.push_back({Fault::Type::limit, gap});

  mpi::Remarks remarks = mpi::remarks_for(origin);
  const auto [breach, doubt] = judge_job(job, remarks);
  if (doubt) faults.push_back(doubt_about(*doubt));
  Trace trace{.origin = std::make_shared<const Origin>(std::move(origin)),
              .ranks = std::vector<RankHost>(static_cast<std::size_t>(job.ranks)),
              .faults = std::move(faults)};
  std::vector<mpi::Call> last;
  for (const auto& [rank, calls] : job.last_calls) {
    trace.ranks[static_cast<std::size_t>(rank)].host = job.journals.at(rank).host;
    last.insert(last.end(), calls.begin(), calls.end());
  }
  mpi::store(trace, std::move(last), breach);

  Result result{.finding = Checker{{}}.check(trace),
                .trace = trace,
                .origin = trace.origin,
                .actors = job.journals.size(),
                .operations = job.calls};
  result.finding.details.push_back({"saw", job.is_instrumented() ? "loads-and-stores" : "calls"});
  if (!result.finding.holds()) return result;
  result.coverage = Coverage::sampled;
  result.finding.message = fmt::format(
      "{} by {}{} broke no rule.", counted(job.calls, "call"), counted(job.journals.size(), "rank"),
      job.is_instrumented() ? ", and their loads and stores," : "");
  if (!job.is_instrumented()) remarks.note(saw_only_calls);
  result.notes = remarks.all();
  return result;
}

// Another host's writes may show late, and another thread may be at work.
bool can_be_judged_live(const mpi::Job& job) {
  const auto host = host_name();
  return std::ranges::all_of(job.journals,
                             [&](const auto& rank) { return rank.second.host == host; });
}

// A program that waits is stopped soon if it has broken a rule, and otherwise only after `hang-ms`.
std::optional<Fault> suspect(const watch::Watch& watch, const WaitClock& quiet,
                             mpi::Places& places) {
  mpi::Job job{watch.journals, places};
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

struct Scratch {
  fs::path folder;
  ~Scratch() {
    std::error_code left_behind;
    fs::remove_all(folder, left_behind);
  }
};

}  // namespace

Result watch_once(watch::Watch watch, const fs::path& out) {
  const Scratch journals{fs::absolute(out) / fmt::format("watch-{:08x}", std::random_device{}())};
  watch.journals = journals.folder;
  mpi::Places places;
  auto [fault, ending] =
      watch::run(watch, {[&] { return mpi::progress_in(journals.folder); },
                         [&](const WaitClock& quiet) { return suspect(watch, quiet, places); }});
  mpi::Job job{journals.folder, places};
  if (job.journals.empty()) {
    if (watch.deadline.stop().requested()) throw Interrupted{};
    if (fault)
      return {.finding = {.verdict = Verdict::inconclusive, .message = fault->message + '.'}};
    throw nothing_watched(ending, journals.folder);
  }
  if (!fault) fault = ending_of(job, ending);
  return verdict_on(job, watch.origin, fault ? std::vector{*fault} : std::vector<Fault>{});
}

Result watch_program(const std::vector<std::string>& command, const RunRequest& request) {
  Origin origin{.settings = resolve(watch::parameters(), {}, request.settings),
                .seed = request.seed_or_new(),
                .facts = build_facts()};
  origin.facts.merge(programs::facts_of(request));
  origin.facts["command"] = fmt::format("{}", fmt::join(command, " "));
  const auto out = writable_out(request);
  Result result = watch_once({command,
                              origin,
                              request.delays.value_or(false),
                              origin.seed,
                              {request.time.value_or(Seconds::max()), request.stop}},
                             out);
  if (result.trace) save_evidence(result, *result.trace, out);
  return result;
}

Result recover_watch(const fs::path& folder) {
  mpi::Places places;
  mpi::Job job{folder, places};
  if (job.journals.empty())
    throw Error{"its journals are empty, or were written by another version"};
  const Fault killed{Fault::Type::killed,
                     "The watch was killed, and nothing that is left of it breaks a rule"};
  Result result = verdict_on(job, {}, {killed});
  save_evidence(result, *result.trace, folder.parent_path());
  return result;
}

}  // namespace heddle
