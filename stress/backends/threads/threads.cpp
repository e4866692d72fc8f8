// The `threads` backend: one worker process, with a thread for each actor.
#include <thread>

#include "core/text.hpp"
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
    host::give_up(std::string{"cannot start a thread for each actor: "} + error.what());
  }
  serve(0);
}

}  // namespace

Backend threads_backend() {
  auto parameters = host::actor_parameters();
  for (auto& parameter : EmulatedCard::parameters()) parameters.push_back(std::move(parameter));
  return {.name = "threads",
          .summary = "A thread for each actor. With --machine, one more emulates a card.",
          .routes = {Route::direct, Route::remote},
          .parameters = std::move(parameters),
          .open =
              [](Subject subject, const BackendOptions& options) {
                EmulatedCard::longest_pause(subject.settings());
                return host::supervise({}, std::move(subject), options);
              },
          .diagnose =
              [](const Settings& settings, const BackendOptions& options) {
                return host::try_out({}, "threads", settings, options);
              },
          .mend = "Check that this user may start processes and threads (ulimit -u).",
          .work = work,
          .machines = names_of(card_kinds)};
}

}  // namespace heddle
