// The workers of one launch, as their supervisor sees them, and the folder of their journals.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/scratch_folder.hpp"
#include "stress/backends/backend.hpp"
#include "stress/backends/common/batch_request.hpp"
#include "stress/backends/common/channel.hpp"

namespace heddle::common {

// How a backend starts its workers.
struct Launcher {
  // A shell command that takes `-n COUNT PROGRAM ARGUMENTS`. If empty, one process is started.
  std::string line{};
  Facts environment{};
  // Set if the user's launcher has started the other workers already, and so can be used once.
  std::optional<std::uint32_t> given_workers{};
  // Words by which it reports that a worker has died.
  std::vector<std::string> death_reports{};

  // The line of a launch's `output` that says why it ended, if there is one.
  [[nodiscard]] std::optional<std::string> cause_in(std::string_view output) const;
};

class WorkerPool {
 public:
  // Starts the workers and greets them. If they do not answer it is CannotStart, or Unavailable
  // where the launcher, a library or the hardware is missing.
  WorkerPool(const Launcher& launcher, const Origin& origin, std::uint32_t workers,
             const BackendOptions& options);

  [[nodiscard]] std::uint32_t workers() const { return workers_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }

  // Completes the request and has it carried out. If the workers die instead, or must be stopped
  // after `limit`, it says how.
  std::optional<std::string> carry_out(BatchRequest& request, Seconds limit, StopToken stop);
  // How long the job was suspended during that.
  [[nodiscard]] Seconds suspended() const { return channel_->clock().suspended(); }

  std::string take_output() { return channel_->take_output(); }
  // Leaves the journals for `heddle check`.
  void keep_journals() { folder_.is_kept = true; }

 private:
  ScratchFolder folder_;
  std::uint32_t workers_;
  std::uint64_t slices_ = 0;
  Facts facts_;
  std::optional<Channel> channel_;
};

}  // namespace heddle::common
