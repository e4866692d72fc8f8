// The `verbs` backend: a rank for each actor, joined by reliable connections. MPI only starts the
// ranks and lets them meet.
#include "base/error.hpp"
#include "core/settings.hpp"
#include "runtime/nic.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/supervisor.hpp"
#include "stress/backends/common/worker.hpp"
#include "stress/backends/mpi/launcher.hpp"

#ifdef HEDDLE_HAS_VERBS
#include "stress/backends/verbs/fabric/nic_fabric.hpp"
#endif

namespace heddle {
namespace {

#ifdef HEDDLE_HAS_VERBS
void require_verbs() {}

bool lacks_hardware() { return !verbs::has_a_device(); }

void work(const std::filesystem::path& request, std::uint32_t /*workers*/) {
  common::become_worker();
  verbs::NicFabric fabric;
  common::serve(fabric, request);
}
#else
void require_verbs() { throw Unavailable{"this heddle was built without libibverbs or MPI"}; }

bool lacks_hardware() { return true; }

void work(const std::filesystem::path& /*request*/, std::uint32_t /*workers*/) { require_verbs(); }
#endif

// A number that makes no sense is the user's mistake, and no fault of the hosts.
common::Launcher launcher_for(const Settings& settings) {
  if (settings.text("port") != "auto") setting_in_range(settings, "port", 1, 255);
  if (settings.text("gid") != "auto") setting_in_range(settings, "gid", 0, 255);
  setting_in_range(settings, "traffic-class", 0, 255);
  setting_in_range(settings, "service-level", 0, 15);
  require_verbs();
  return mpi::launcher_for(settings);
}

std::unique_ptr<Runner> open(Subject subject, const BackendOptions& options) {
  auto launcher = launcher_for(subject.settings());
  return common::supervise(std::move(launcher), std::move(subject), options);
}

Facts diagnose(const Settings& settings, const BackendOptions& options) {
  return common::try_out(launcher_for(settings), "verbs", settings, options);
}

}  // namespace

Backend verbs_backend() {
  auto parameters = common::actor_parameters();
  parameters.push_back({"device", "auto", "The RDMA device, or the first with an active port."});
  parameters.push_back({"port", "auto", "Its port, or the first that is active."});
  parameters.push_back({"gid", "auto", "The index of the GID, or RoCE v2 over IPv4 if there is."});
  parameters.push_back(
      {"traffic-class", "0", "That of each packet: on RoCE v2, 4 times its DSCP."});
  parameters.push_back({"service-level", "0", "That of each packet: on RoCE, its VLAN priority."});
  parameters.push_back(relaxed_ordering_parameter());
  for (auto& parameter : mpi::launcher_parameters()) parameters.push_back(std::move(parameter));
  return {.name = "verbs",
          .summary = "A rank for each actor, with libibverbs on InfiniBand or RoCE.",
          .routes = {Route::remote},
          .parameters = std::move(parameters),
          .open = open,
          .diagnose = diagnose,
          .fix =
              "Build with libibverbs-dev and MPI, and see that ibv_devinfo shows an active port "
              "on each host. Without a NIC, --backend threads emulates one.",
          .work = work,
          .launched_rank = mpi::launched_rank,
          .lacks_hardware = lacks_hardware};
}

}  // namespace heddle
