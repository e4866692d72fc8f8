#include "stress/backends/common/worker_pool.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "stress/backends/common/actor.hpp"
#include "stress/backends/common/journals.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::common {
namespace {

std::vector<std::string> command_for(const Launcher& launcher, const std::string& backend,
                                     const std::filesystem::path& folder, std::uint32_t workers) {
  std::vector<std::string> command{own_binary(), "worker", backend, request_path(folder),
                                   std::to_string(workers)};
  if (launcher.line.empty()) return command;
  const auto script = fmt::format(
      R"(launch() {{ command -v "$1" >/dev/null || echo "{}$1 was not found"; exec "$@"; }}; )"
      R"(launch {} -n {} "$@")",
      opening_for(LastWords::Reason::missing), launcher.line, workers);
  command.insert(command.begin(), {"/bin/sh", "-c", script, "sh"});
  return command;
}

}  // namespace

std::optional<std::string> Launcher::cause_in(std::string_view output) const {
  if (auto words = last_words_in(output)) return std::move(words->cause);
  for (const auto& words : death_reports) {
    const auto at = output.find(words);
    if (at == std::string_view::npos) continue;
    const auto start = output.rfind('\n', at) + 1;
    std::string cause{output.substr(start, output.find('\n', start) - start)};
    if (cause.ends_with('.')) cause.pop_back();
    return cause;
  }
  return std::nullopt;
}

WorkerPool::WorkerPool(const Launcher& launcher, const Origin& origin, std::uint32_t workers,
                       const BackendOptions& options)
    : folder_{options.out, "journals-"}, workers_{workers} {
  const auto command = command_for(launcher, origin.backend, folder_.path, workers);
  spdlog::debug("starting {}", fmt::join(command, " "));
  channel_.emplace(command, launcher.environment);

  BatchRequest greeting{.origin = origin};
  if (const auto death = carry_out(greeting, time_limits(origin.settings).start, options.stop)) {
    if (options.stop.requested()) throw Interrupted{};
    const auto start = fmt::format("the {} backend did not start: ", origin.backend);
    const auto output = take_output();
    if (const auto words = last_words_in(output)) {
      if (words->reason == LastWords::Reason::missing) throw Unavailable{start + words->cause};
      throw CannotStart{start + words->cause};
    }
    const auto who = launcher.line.empty() ? "the worker" : "`" + launcher.line + "`";
    throw CannotStart{fmt::format("{}{} {}{}{}", start, who, *death,
                                  output.empty() ? "" : ", and said:\n", output)};
  }
  facts_ = Journals{greeting}.facts();
  if (!launcher.line.empty()) facts_["launcher"] = fmt::format("{} -n {}", launcher.line, workers);
}

std::optional<std::string> WorkerPool::carry_out(BatchRequest& request, Seconds limit,
                                                 StopToken stop) {
  request.folder = folder_.path;
  request.numbers.workers = workers_;
  request.numbers.slice = slices_++;
  request.origin.facts["host"] = host_name();
  save_request(request);
  channel_->nudge();
  const auto heard = channel_->await(done_marker, {limit, limit, stop});
  if (heard == Channel::Heard::marker) return std::nullopt;
  const auto ending = channel_->stop(Seconds{0});
  if (heard == Channel::Heard::end) return ending.describe();
  const char* setting = request.scenarios.empty() ? "start-ms" : "hang-ms";
  if (heard == Channel::Heard::nothing) {
    return fmt::format("did not answer in time (--set {})", setting);
  }
  return fmt::format("was {} for too long (--set {})", describe(channel_->clock().gravest_hold()),
                     setting);
}

}  // namespace heddle::common
