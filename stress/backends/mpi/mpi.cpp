// The `mpi` backend: a rank for each actor, joined by a window in passive-target mode.
#include "core/error.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/host/actor.hpp"
#include "stress/backends/host/supervisor.hpp"
#include "stress/backends/host/worker.hpp"
#include "stress/backends/mpi/launcher.hpp"

#ifdef HEDDLE_HAS_MPI
#include "stress/backends/mpi/fabric/window_fabric.hpp"
#endif

namespace heddle {
namespace {

#ifdef HEDDLE_HAS_MPI
void require_mpi() {}

void work(const std::filesystem::path& orders, std::uint32_t /*workers*/) {
  host::die_with_parent();
  mpi::adopt_defaults();
  mpi::WindowFabric fabric;
  host::serve(fabric, orders);
}
#else
void require_mpi() { throw Unavailable{"this heddle was built without MPI"}; }

void work(const std::filesystem::path& /*orders*/, std::uint32_t /*workers*/) { require_mpi(); }
#endif

std::unique_ptr<Runner> open(Subject subject, const BackendOptions& options) {
  require_mpi();
  auto launcher = mpi::launcher_for(subject.settings());
  return host::supervise(std::move(launcher), std::move(subject), options);
}

Facts diagnose(const Settings& settings, const BackendOptions& options) {
  require_mpi();
  return host::try_out(mpi::launcher_for(settings), "mpi", settings, options);
}

}  // namespace

Backend mpi_backend() {
  auto parameters = host::actor_parameters();
  parameters.push_back({"window", "dynamic", "How the window is made.", {"dynamic", "allocate"}});
  for (auto& parameter : mpi::launcher_parameters()) parameters.push_back(std::move(parameter));
  return {.name = "mpi",
          .summary = "A rank for each actor, with MPI's one-sided calls.",
          .routes = {Route::remote, Route::native},
          .parameters = std::move(parameters),
          .open = open,
          .diagnose = diagnose,
          .mend =
              "Install Open MPI (openmpi-bin and libopenmpi-dev) or load your site's module, "
              "and build again. For another launcher: --set launcher='srun --mpi=pmix'.",
          .work = work,
          .seat = mpi::seat};
}

}  // namespace heddle
