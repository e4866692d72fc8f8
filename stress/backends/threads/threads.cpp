// The `threads` backend: one worker process, with a thread for each actor.
#include <thread>

#include "base/text.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/last_words.hpp"
#include "stress/backends/common/supervisor.hpp"
#include "stress/backends/common/worker.hpp"
#include "stress/backends/threads/thread_fabric.hpp"

namespace heddle {
namespace {

void work(const std::filesystem::path& request, std::uint32_t workers) {
  common::become_worker();
  ThreadFabric::SharedState shared{workers};
  const auto serve = [&](std::uint32_t self) {
    ThreadFabric fabric{shared, self};
    common::serve(fabric, request);
  };
  std::vector<std::jthread> others;
  try {
    for (std::uint32_t self = 1; self < workers; ++self) others.emplace_back(serve, self);
  } catch (const std::system_error& error) {
    common::give_up(std::string{"cannot start a thread for each actor: "} + error.what());
  }
  serve(0);
}

}  // namespace

Backend threads_backend() {
  auto parameters = common::actor_parameters();
  for (auto& parameter : EmulatedNic::parameters()) parameters.push_back(std::move(parameter));
  return {.name = "threads",
          .summary = "A thread for each actor. With --machine, one more emulates a NIC.",
          .routes = {Route::direct, Route::remote},
          .parameters = std::move(parameters),
          .open =
              [](Subject subject, const BackendOptions& options) {
                EmulatedNic::longest_pause(subject.settings());
                return common::supervise({}, std::move(subject), options);
              },
          .diagnose =
              [](const Settings& settings, const BackendOptions& options) {
                return common::try_out({}, "threads", settings, options);
              },
          .fix = "Check that this user may start processes and threads (ulimit -u).",
          .work = work,
          .machines = names_of(nic_kinds)};
}

}  // namespace heddle
