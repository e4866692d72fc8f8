// The user's command, with heddle's own stdin, stdout and stderr.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "core/deadline.hpp"
#include "core/trace.hpp"

namespace heddle::watcher {

class Program {
 public:
  // It is an Error if it cannot be started.
  Program(const std::vector<std::string>& command, const Facts& environment);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { stop(); }

  // Returns whether it has ended.
  bool await(Seconds time);
  // With whatever it started.
  void stop();

  // Empty if it exited with 0. Otherwise such as "exited with status 134".
  [[nodiscard]] std::string failure() const;

 private:
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace heddle::watcher
