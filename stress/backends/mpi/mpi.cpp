// The `mpi` backend: a rank for each actor, joined by a window in passive-target mode.
#include "base/error.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/supervisor.hpp"
#include "stress/backends/common/worker.hpp"
#include "stress/backends/mpi/launcher.hpp"

#ifdef HEDDLE_HAS_MPI
#include "stress/backends/mpi/fabric/window_fabric.hpp"
#endif

namespace heddle {
namespace {

#ifdef HEDDLE_HAS_MPI
void require_mpi() {}

void work(const std::filesystem::path& request, std::uint32_t /*workers*/) {
  common::become_worker();
  mpi::WindowFabric fabric;
  common::serve(fabric, request);
}
#else
void require_mpi() { throw Unavailable{"this heddle was built without MPI"}; }

void work(const std::filesystem::path& /*request*/, std::uint32_t /*workers*/) { require_mpi(); }
#endif

std::unique_ptr<Runner> open(Subject subject, const BackendOptions& options) {
  require_mpi();
  auto launcher = mpi::launcher_for(subject.settings());
  return common::supervise(std::move(launcher), std::move(subject), options);
}

Facts diagnose(const Settings& settings, const BackendOptions& options) {
  require_mpi();
  return common::try_out(mpi::launcher_for(settings), "mpi", settings, options);
}

}  // namespace

Backend mpi_backend() {
  auto parameters = common::actor_parameters();
  parameters.push_back({"window", "dynamic", "How the window is made.", {"dynamic", "allocate"}});
  for (auto& parameter : mpi::launcher_parameters()) parameters.push_back(std::move(parameter));
  return {.name = "mpi",
          .summary = "A rank for each actor, with MPI's one-sided calls.",
          .routes = {Route::remote, Route::native},
          .parameters = std::move(parameters),
          .open = open,
          .diagnose = diagnose,
          .fix =
              "Install Open MPI (openmpi-bin and libopenmpi-dev) or load your site's module, "
              "and build again. For another launcher: --set launcher='srun --mpi=pmix'.",
          .work = work,
          .launched_rank = mpi::launched_rank};
}

}  // namespace heddle
