#include "stress/watch/driver/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/file.hpp"
#include "base/host.hpp"
#include "core/mpi/parameters.hpp"
#include "core/mpi/records.hpp"
#include "core/settings.hpp"
#include "traces/journal/journal.hpp"

namespace heddle::watch {
namespace {

namespace fs = std::filesystem;

constexpr Seconds between_looks{0.5};
constexpr Seconds first_suspicion{2};

std::string library(const char* name) {
  const auto found = installed_library(name);
  if (!found) {
    throw Unavailable{fmt::format("there is no {} in {}: heddle builds it only with MPI", name,
                                  (own_prefix() / "lib/heddle").string())};
  }
  if (found->string().find_first_of(" :") == std::string::npos) return *found;
  throw Unavailable{
      fmt::format("LD_PRELOAD cannot name {}, whose path has a space or a colon", found->string())};
}

// Other launchers pass on the whole environment. Open MPI's -x would not do: it reaches only one
// program of several, and version 4 refuses it beside mca_base_env_list.
void reach_other_hosts(Facts& environment, const std::string& preload) {
  for (const auto& [name, text] : Facts{environment}) environment["OMPI_" + name] = text;
  environment["OMPI_HEDDLE_WATCH_PRELOAD"] = preload;
  // As versions 4 and 5 call it.
  for (const char* name : {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"}) {
    environment[name] = "/bin/sh " + library("start-rank");
    if (const char* own = std::getenv(name)) environment[name] += fmt::format(" {}", own);
  }
}

Facts environment_for(const Watch& watch) {
  auto preload = library("libheddle-watch.so");
  if (watch.origin.settings.text("heap") == "on") preload += ':' + library("libheddle-heap.so");
  if (const char* others = std::getenv("LD_PRELOAD")) preload += fmt::format(":{}", others);
  Facts environment{{mpi::folder_variable, watch.journals}};
  if (watch.delays) environment[mpi::seed_variable] = std::to_string(watch.delay_seed);
  reach_other_hosts(environment, preload);
  environment["LD_PRELOAD"] = preload;
  environment.insert(watch.environment.begin(), watch.environment.end());
  return environment;
}

std::optional<Fault> supervise(const Watch& watch, const Observer& observer,
                               const Process& program) {
  const Seconds patience = std::chrono::milliseconds{watch.origin.settings.integer("hang-ms")};
  const StopToken stop = watch.deadline.stop();
  std::uint64_t written = 0;
  WaitClock quiet;
  Seconds next_suspicion = std::min(first_suspicion, patience);
  for (;;) {
    const Hold hold = program.hold();
    const auto pause = [&] {
      Process::sleep_briefly();
      quiet.tick(hold);
    };
    if (program.await({between_looks, stop}, pause) && !stop.requested()) return std::nullopt;
    if (watch.deadline.passed()) {
      return Fault{
          Fault::Type::killed,
          stop.requested()
              ? "The run was interrupted"
              : "The program had not ended in time (--time). The last call of each rank is marked"};
    }
    if (const auto now = observer.progress(); now != std::exchange(written, now)) {
      quiet = {};
      next_suspicion = std::min(first_suspicion, patience);
    }
    if (quiet.awake() < next_suspicion) continue;
    const Stopwatch looking;
    if (auto fault = observer.suspect(quiet)) return fault;
    next_suspicion = quiet.awake() + std::min(20 * looking.elapsed(), patience);
  }
}

}  // namespace

std::vector<Parameter> parameters() {
  auto all = mpi::rule_parameters();
  all.push_back({"heap",
                 "on",
                 "Whether heddle stands in for malloc, to know buffers' sizes.",
                 {"on", "off"}});
  all.push_back({"hang-ms", "60000", "How long all ranks may wait inside MPI."});
  return all;
}

void ensure_room(const fs::path& journals) {
  ensure_writable(journals);
  const auto path = journals / "trial";
  const int failure = journal::Writer{}.open(path.c_str()) ? 0 : errno;
  fs::remove(path);
  if (failure != 0) throw system_error("cannot write a journal in " + journals.string(), failure);
}

Outcome run(const Watch& watch, const Observer& observer) {
  const Facts environment = environment_for(watch);
  setting_in_range(watch.origin.settings, "hang-ms", 1, 1'000'000'000);
  ensure_room(watch.journals);
  // It stays in heddle's process group, where it can read the terminal.
  Process::Options options{.environment = environment, .reach = Process::Reach::descendants};
  if (watch.output) options.output = options.errors = *watch.output;
  Process program{watch.command, options};
  auto fault = supervise(watch, observer, program);
  return {std::move(fault), program.stop()};
}

}  // namespace heddle::watch
