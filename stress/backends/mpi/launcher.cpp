#include "stress/backends/mpi/launcher.hpp"

#include <unistd.h>

#include <cstdlib>

#include "base/text.hpp"

#ifdef HEDDLE_HAS_MPI
#include <mpi.h>
#endif

namespace heddle::mpi {
namespace {

#ifdef MPICH_VERSION
constexpr const char* usual_launcher = "mpiexec";
#else
constexpr const char* usual_launcher = "mpirun --oversubscribe --bind-to none";
#endif

std::optional<std::uint32_t> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? std::nullopt : parse_integer<std::uint32_t>(text);
}

std::optional<LaunchedRank> rank_in(const char* rank_variable, const char* size_variable) {
  const auto rank = number_in(rank_variable);
  const auto size = number_in(size_variable);
  return rank && size ? std::optional{LaunchedRank{*rank, *size}} : std::nullopt;
}

}  // namespace

std::vector<Parameter> launcher_parameters() {
  return {{"launcher", usual_launcher,
           "The shell command that starts ranks. It is given -n and the program."},
          {"launcher-args", "", "More for the launcher's line, such as '-H a:4,b:4'."}};
}

common::Launcher launcher_for(const Settings& settings) {
  common::Launcher launcher{.death_reports = {"exited on signal", "srun: error:"}};
  if (const auto taken = launched_rank()) {
    launcher.given_workers = taken->ranks;
    return launcher;
  }
  launcher.line = settings.text("launcher");
  if (const auto& more = settings.text("launcher-args"); !more.empty()) launcher.line += ' ' + more;
  // After a crash mpirun would wait twice for a second before it ends the other ranks.
  launcher.environment["OMPI_MCA_odls_base_sigkill_timeout"] = "0";
  if (geteuid() == 0) {
    launcher.environment["OMPI_ALLOW_RUN_AS_ROOT"] = "1";
    launcher.environment["OMPI_ALLOW_RUN_AS_ROOT_CONFIRM"] = "1";
  }
  return launcher;
}

std::optional<LaunchedRank> launched_rank() {
  if (const auto taken = rank_in("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE")) return taken;
  if (const auto taken = rank_in("PMI_RANK", "PMI_SIZE"); taken && taken->ranks > 1) return taken;
  // A step of one task, or a shell from `srun --pty`, is a place to launch from.
  const auto step = rank_in("SLURM_PROCID", "SLURM_STEP_NUM_TASKS");
  return step && step->ranks > 1 && std::getenv("SLURM_PTY_PORT") == nullptr ? step : std::nullopt;
}

}  // namespace heddle::mpi
