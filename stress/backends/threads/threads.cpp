// The `threads` backend: one worker process, with a thread for each actor.
#include <thread>

#include "stress/backends/backend.hpp"
#include "stress/backends/host/actor.hpp"
#include "stress/backends/host/supervisor.hpp"
#include "stress/backends/host/worker.hpp"
#include "stress/backends/threads/thread_fabric.hpp"

namespace heddle {
namespace {

void work(const std::filesystem::path& orders, std::uint32_t workers) {
  host::die_with_parent();
  ThreadFabric::Commons commons{workers};
  const auto serve = [&](std::uint32_t self) {
    ThreadFabric fabric{commons, self};
    host::serve(fabric, orders);
  };
  std::vector<std::jthread> others;
  try {
    for (std::uint32_t self = 1; self < workers; ++self) others.emplace_back(serve, self);
  } catch (const std::system_error& error) {
    host::quit(std::string{"cannot start a thread for each actor: "} + error.what());
  }
  serve(0);
}

}  // namespace

Backend threads_backend() {
  return {.name = "threads",
          .summary = "A thread for each actor. Remote accesses take effect at once.",
          .routes = {Route::direct, Route::remote},
          .parameters = host::actor_parameters(),
          .open =
              [](Subject subject, const BackendOptions& options) {
                return host::supervise({}, std::move(subject), options);
              },
          .diagnose =
              [](const Settings& settings, const BackendOptions& options) {
                return host::try_out({}, "threads", settings, options);
              },
          .mend = "Check that this user may start processes and threads (ulimit -u).",
          .work = work};
}

}  // namespace heddle
