// A process that heddle starts and listens to. It ends with its owner, whatever happens to either.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/deadline.hpp"
#include "core/trace.hpp"

namespace heddle::host {

class Child {
 public:
  enum class Heard : std::uint8_t { marker, end, nothing };

  // `defaults` are environment variables that are set unless the user has set them.
  Child(const std::vector<std::string>& command, const Facts& defaults);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Writes a line to its stdin.
  void nudge() const;
  // Waits until it prints `marker`, which is then cut out of its output, or ends.
  Heard await(std::string_view marker, const Deadline& deadline);

  // Closes its stdin and waits for `grace`, then ends it and its group by signals. Returns how it
  // ended, such as "exited with status 1".
  std::string stop(Seconds grace);

  [[nodiscard]] bool has_said(std::string_view words) const {
    return heard_.find(words) != std::string::npos;
  }
  // The end of what it printed on stdout and stderr since the last call.
  std::string take_output();

 private:
  // Returns whether there was anything to read.
  bool listen(int milliseconds);
  [[nodiscard]] bool has_ended() const;
  bool await_end(Seconds limit);

  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  std::string heard_;
};

}  // namespace heddle::host
