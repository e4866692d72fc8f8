#include "stress/backends/host/crew.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/text.hpp"
#include "stress/backends/host/actor.hpp"
#include "stress/backends/host/journals.hpp"

namespace heddle::host {
namespace {

std::vector<std::string> command_for(const Launcher& launcher, const std::string& backend,
                                     const std::filesystem::path& folder, std::uint32_t workers) {
  std::vector<std::string> command{std::filesystem::read_symlink("/proc/self/exe"), "worker",
                                   backend, orders_path(folder), std::to_string(workers)};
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
  for (const auto& words : obituaries) {
    const auto at = output.find(words);
    if (at == std::string_view::npos) continue;
    auto cause = rest_of_line(output.rfind('\n', at) + 1);
    if (cause.ends_with('.')) cause.pop_back();
    return cause;
  }
  return std::nullopt;
}

Crew::Folder::Folder(const std::filesystem::path& out) {
  ensure_writable(out);
  auto name = (std::filesystem::absolute(out) / "journals-XXXXXX").string();
  if (mkdtemp(name.data()) == nullptr)
    throw system_error("cannot make a folder in " + out.string());
  path = name;
}

Crew::Folder::~Folder() {
  std::error_code left_behind;
  if (!is_kept) std::filesystem::remove_all(path, left_behind);
}

Crew::Crew(const Launcher& launcher, const Origin& origin, std::uint32_t workers,
           const std::filesystem::path& out)
    : folder_{out}, workers_{workers} {
  const auto command = command_for(launcher, origin.backend, folder_.path, workers);
  spdlog::debug("starting {}", fmt::join(command, " "));
  child_.emplace(command, launcher.environment);

  Orders greeting{.origin = origin};
  if (const auto death = carry_out(greeting, Deadline{time_limits(origin.settings).start})) {
    if (interrupted()) throw Interrupted{};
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

std::optional<std::string> Crew::carry_out(Orders& orders, const Deadline& deadline) {
  orders.folder = folder_.path;
  orders.numbers.workers = workers_;
  orders.numbers.slice = slices_++;
  orders.origin.facts["host"] = host_name();
  save_orders(orders);
  child_->nudge();
  // Not every launcher ends when one of its workers does.
  auto heard = Child::Heard::nothing;
  while (heard == Child::Heard::nothing && !deadline.passed() && !child_->has_said(cause_marker)) {
    heard = child_->await(done_marker, Deadline{std::min(deadline.left(), Seconds{1})});
  }
  if (heard == Child::Heard::marker) return std::nullopt;
  const auto ending = child_->stop(Seconds{0});
  if (heard == Child::Heard::end) return ending;
  return fmt::format("did not answer in time (--set {})",
                     orders.scenarios.empty() ? "start-ms" : "hang-ms");
}

}  // namespace heddle::host
