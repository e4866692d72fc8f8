#include "stress/watch/driver/driver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/file.hpp"
#include "base/host.hpp"
#include "core/settings.hpp"
#include "traces/journal/mpi_calls.hpp"

namespace heddle::watch {
namespace {

namespace fs = std::filesystem;

constexpr Seconds between_looks{0.5};
constexpr Seconds first_suspicion{2};

// Beside this binary, or else where heddle was built or installed.
std::string library(const char* name) {
  const auto own = own_prefix() / "lib/heddle";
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

Facts environment_for(const Watch& watch) {
  auto preload = library("libheddle-watch.so");
  if (watch.origin.settings.text("heap") == "on") preload += ':' + library("libheddle-heap.so");
  if (const char* others = std::getenv("LD_PRELOAD")) preload += fmt::format(":{}", others);
  Facts environment{{"LD_PRELOAD", preload}, {journal::mpi::folder_variable, watch.journals}};
  if (watch.delays) environment[journal::mpi::seed_variable] = std::to_string(watch.origin.seed);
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

std::optional<Fault> supervise(const Watch& watch, const Observer& observer,
                               const Process& program) {
  const Seconds patience = std::chrono::milliseconds{watch.origin.settings.integer("hang-ms")};
  std::uint64_t written = 0;
  Stopwatch quiet;
  Seconds next_look = first_suspicion;
  const StopToken stop = watch.deadline.stop();
  while (!program.await({between_looks, {}}) || stop.requested()) {
    if (watch.deadline.passed()) {
      return Fault{
          Fault::Type::killed,
          stop.requested()
              ? "The run was interrupted"
              : "The program had not ended in time (--time). The last call of each rank is marked"};
    }
    if (const auto now = observer.progress(); now != std::exchange(written, now)) quiet = {};
    if (quiet.elapsed() < std::min(next_look, patience)) continue;
    const Stopwatch looking;
    if (auto fault = observer.suspect(quiet.elapsed())) return fault;
    next_look = std::max(first_suspicion, 20 * looking.elapsed());
    if (program.await({next_look - first_suspicion, stop})) break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<Parameter> parameters() {
  return {
      {"heap", "on", "Whether heddle stands in for malloc, to know buffers' sizes.", {"on", "off"}},
      {"hang-ms", "60000", "How long all ranks may wait inside MPI."}};
}

Outcome run(const Watch& watch, const Observer& observer) {
  const Facts environment = environment_for(watch);
  setting_in_range(watch.origin.settings, "hang-ms", 1, 1'000'000'000);
  ensure_writable(watch.journals);
  // It stays in heddle's process group, where it can read the terminal.
  Process program{command_for(watch, environment),
                  {.environment = environment, .reach = Process::Reach::descendants}};
  auto fault = supervise(watch, observer, program);
  return {std::move(fault), program.stop()};
}

}  // namespace heddle::watch
