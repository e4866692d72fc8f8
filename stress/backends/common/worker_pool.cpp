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

namespace heddle::common {
namespace {

std::vector<std::string> command_for(const Launcher& launcher, const std::string& backend,
                                     const std::filesystem::path& folder, std::uint32_t workers) {
  std::vector<std::string> command{own_binary(), "worker", backend, request_path(folder),
                                   std::to_string(workers)};
  if (launcher.line.empty()) return command;
  const auto script = fmt::format("exec {} -n {} \"$@\"", launcher.line, workers);
  command.insert(command.begin(), {"/bin/sh", "-c", script, "sh"});
  return command;
}

}  // namespace

std::optional<std::string> Launcher::cause_in(std::string_view output) const {
  const auto rest_of_line = [&](std::size_t from) {
    return std::string{output.substr(from, output.find('\n', from) - from)};
  };
  if (const auto at = output.find(cause_marker); at != std::string_view::npos) {
    return rest_of_line(at + cause_marker.size());
  }
  for (const auto& words : death_reports) {
    const auto at = output.find(words);
    if (at == std::string_view::npos) continue;
    auto cause = rest_of_line(output.rfind('\n', at) + 1);
    if (cause.ends_with('.')) cause.pop_back();
    return cause;
  }
  return std::nullopt;
}

WorkerPool::Folder::Folder(const std::filesystem::path& out) {
  ensure_writable(out);
  auto name = (std::filesystem::absolute(out) / "journals-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    throw system_error("cannot make a folder in " + out.string());
  path = name;
}

WorkerPool::Folder::~Folder() {
  std::error_code left_behind;
  if (!is_kept) std::filesystem::remove_all(path, left_behind);
}

WorkerPool::WorkerPool(const Launcher& launcher, const Origin& origin, std::uint32_t workers,
                       const BackendOptions& options)
    : folder_{options.out}, workers_{workers} {
  const auto command = command_for(launcher, origin.backend, folder_.path, workers);
  spdlog::debug("starting {}", fmt::join(command, " "));
  channel_.emplace(command, launcher.environment);

  BatchRequest greeting{.origin = origin};
  if (const auto death = carry_out(greeting, {time_limits(origin.settings).start, options.stop})) {
    if (options.stop.requested()) throw Interrupted{};
    const auto who = launcher.line.empty() ? "the worker" : "`" + launcher.line + "`";
    const auto words = take_output();
    if (words.find(cause_marker) != std::string::npos) {
      throw Unavailable{fmt::format("the {} backend did not start: {}", origin.backend,
                                    launcher.cause_in(words).value())};
    }
    throw Unavailable{fmt::format("the {} backend did not start: {} {}{}{}", origin.backend, who,
                                  *death, words.empty() ? "" : ", and said:\n", words)};
  }
  facts_ = Journals{greeting}.facts();
  if (!launcher.line.empty()) facts_["launcher"] = fmt::format("{} -n {}", launcher.line, workers);
  for (const auto& [name, text] : launcher.environment) {
    const char* own = std::getenv(name.c_str());
    facts_[name] = own != nullptr ? own : text;
  }
}

std::optional<std::string> WorkerPool::carry_out(BatchRequest& request, const Deadline& deadline) {
  request.folder = folder_.path;
  request.numbers.workers = workers_;
  request.numbers.slice = slices_++;
  request.origin.facts["host"] = host_name();
  save_request(request);
  channel_->nudge();
  // Not every launcher ends when one of its workers does.
  auto heard = Channel::Heard::nothing;
  while (heard == Channel::Heard::nothing && !deadline.passed() &&
         !channel_->has_said(cause_marker)) {
    heard = channel_->await(done_marker, deadline.within(Seconds{1}));
  }
  if (heard == Channel::Heard::marker) return std::nullopt;
  const auto ending = channel_->stop(Seconds{0});
  if (heard == Channel::Heard::end) return ending.describe();
  return fmt::format("did not answer in time (--set {})",
                     request.scenarios.empty() ? "start-ms" : "hang-ms");
}

}  // namespace heddle::common
