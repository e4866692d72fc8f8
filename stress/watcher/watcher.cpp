#include "stress/watcher/watcher.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "core/file.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"
#include "stress/watcher/program.hpp"
#include "stress/watcher/verdict.hpp"
#include "traces/writer.hpp"

namespace heddle::watcher {
namespace {

namespace fs = std::filesystem;

constexpr Seconds between_looks{0.5};
constexpr Seconds first_suspicion{2};

// Beside this binary, or else where heddle was built or installed.
std::string library(const char* name) {
  const auto own = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/heddle";
  for (const fs::path& folder :
       {own, fs::path{HEDDLE_INSTALLED_LIBRARIES}, fs::path{HEDDLE_BUILT_LIBRARIES}}) {
    if (!fs::exists(folder / name)) continue;
    if (folder.string().find_first_of(" :") == std::string::npos) return folder / name;
    throw Unavailable{fmt::format("LD_PRELOAD cannot name {}, whose path has a space or a colon",
                                  (folder / name).string())};
  }
  throw Unavailable{
      fmt::format("there is no {} in {}: heddle builds it only with MPI", name, own.string())};
}

Facts environment_for(const Watch& watch, const fs::path& folder) {
  auto preload = library("libheddle-watch.so");
  if (watch.origin.settings.text("heap") == "on") preload += ':' + library("libheddle-heap.so");
  if (const char* others = std::getenv("LD_PRELOAD")) preload += fmt::format(":{}", others);
  Facts environment{{"LD_PRELOAD", preload}, {calls::folder_variable, folder}};
  if (watch.delays) environment[calls::seed_variable] = std::to_string(watch.origin.seed);
  return environment;
}

// Other launchers pass on the whole environment. Open MPI's takes to other hosts only what it is
// told to, and MPICH's has no such flag.
std::vector<std::string> command_for(const Watch& watch, const Facts& environment) {
  constexpr std::array<std::string_view, 3> launchers{"mpirun", "mpiexec", "orterun"};
  auto command = watch.command;
  if (!HEDDLE_HAS_OPEN_MPI ||
      std::ranges::count(launchers, fs::path{command.front()}.stem().string()) == 0)
    return command;
  for (const auto& [name, text] : environment) command.insert(command.begin() + 1, {"-x", name});
  return command;
}

// Another host's writes may show late, and another thread may be at work.
bool can_be_judged_live(const calls::Job& job) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::ranges::all_of(job.journals,
                             [&](const auto& rank) { return rank.second.host == host.data(); });
}

// A program that waits is stopped soon if it has broken a rule, and otherwise only after `hang-ms`.
std::optional<Fault> suspect(const Watch& watch, const fs::path& folder, Seconds quiet) {
  calls::Job job{folder};
  if (!job.is_waiting() || !can_be_judged_live(job)) return std::nullopt;
  if (verdict_on(job, watch.origin, {}).finding.violated())
    return Fault{Fault::Type::killed, "The program was stopped, as all its ranks waited"};
  const bool has_threads = std::ranges::any_of(
      job.journals, [](const auto& rank) { return rank.second.joined->has_threads != 0; });
  if (has_threads || quiet < std::chrono::milliseconds{watch.origin.settings.integer("hang-ms")})
    return std::nullopt;
  return Fault{Fault::Type::hang,
               fmt::format("Every rank waited inside MPI for {:.0f} s (--set hang-ms), with no "
                           "rule broken. The last call of each is marked",
                           quiet.count())};
}

std::optional<Fault> supervise(const Watch& watch, const fs::path& folder, Program& program) {
  const Seconds patience = std::chrono::milliseconds{watch.origin.settings.integer("hang-ms")};
  std::uint64_t written = 0;
  Stopwatch quiet;
  Seconds next_look = first_suspicion;
  while (!program.await(between_looks) || interrupted()) {
    if (watch.deadline.passed()) {
      return Fault{
          Fault::Type::killed,
          interrupted()
              ? "The run was interrupted"
              : "The program had not ended in time (--time). The last call of each rank is marked"};
    }
    if (const auto now = calls::progress_in(folder); now != std::exchange(written, now)) quiet = {};
    if (quiet.elapsed() < std::min(next_look, patience)) continue;
    const Stopwatch looking;
    if (auto fault = suspect(watch, folder, quiet.elapsed())) return fault;
    next_look = std::max(first_suspicion, 20 * looking.elapsed());
    if (program.await(next_look - first_suspicion)) break;
  }
  if (program.failure().empty()) return std::nullopt;
  return Fault{
      Fault::Type::crash,
      fmt::format("The program {}, with no rule broken. The last call of each rank is marked",
                  program.failure())};
}

Result conclude(calls::Job& job, const Origin& origin, std::optional<Fault> fault,
                const fs::path& out) {
  if (!fault && !job.is_finished() && job.gap().empty()) {
    fault = {Fault::Type::crash,
             "A rank ended without MPI_Finalize. The last call of each is marked"};
  }
  look_up(job.sites);
  Result result = verdict_on(job, origin, fault ? std::vector{*fault} : std::vector<Fault>{});
  try {
    result.saved = save_trace(*result.trace, out);
  } catch (const Error& error) {
    result.notes.push_back(fmt::format("The trace was not saved: {}.", error.what()));
  }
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

std::vector<Parameter> parameters() {
  return {
      {"heap", "on", "Whether heddle stands in for malloc, to know buffers' sizes.", {"on", "off"}},
      {"hang-ms", "60000", "How long all ranks may wait inside MPI."}};
}

Result watch(const Watch& watch) {
  const Scratch journals{fs::absolute(watch.out) /
                         fmt::format("watch-{:08x}", std::random_device{}())};
  const Facts environment = environment_for(watch, journals.folder);
  setting_in_range(watch.origin.settings, "hang-ms", 1, 1'000'000'000);
  ensure_writable(journals.folder);
  Program program{command_for(watch, environment), environment};
  const auto fault = supervise(watch, journals.folder, program);
  program.stop();
  calls::Job job{journals.folder};
  if (!job.journals.empty()) return conclude(job, watch.origin, fault, watch.out);
  if (interrupted()) throw Interrupted{};
  throw Error{
      fmt::format("the command {}, and no process of it got through MPI_Init under watch; a "
                  "program must link dynamically to the MPI that heddle was built with",
                  program.failure().empty() ? "ended" : program.failure())};
}

Result recover(const fs::path& folder) {
  calls::Job job{folder};
  if (job.journals.empty()) throw Error{"its journals are empty"};
  return conclude(job, {},
                  Fault{Fault::Type::killed,
                        "The watch was killed, and nothing that is left of it breaks a rule"},
                  folder.parent_path());
}

}  // namespace heddle::watcher
