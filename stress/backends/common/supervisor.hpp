// The runner of every host backend. It runs no protocol code but the constructor, so no protocol
// can take it down.
#pragma once

#include <memory>

#include "stress/backends/backend.hpp"
#include "stress/backends/common/worker_pool.hpp"

namespace heddle::common {

std::unique_ptr<Runner> supervise(Launcher launcher, Subject subject,
                                  const BackendOptions& options);

// Starts two workers, and gives what they say of their library.
Facts try_out(const Launcher& launcher, const std::string& backend, const Settings& settings,
              const BackendOptions& options);

}  // namespace heddle::common
