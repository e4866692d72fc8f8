// A worker process, and the pipes over which its supervisor talks with it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"
#include "base/process.hpp"
#include "core/trace.hpp"

namespace heddle::common {

class Channel {
 public:
  enum class Heard : std::uint8_t {
    marker,
    end,      // Or last words, since not every launcher ends when one of its workers does.
    nothing,  // Though it could run for all of the time, unless the wait was interrupted.
    hold,     // Something kept it from running.
  };

  struct Wait {
    Seconds running;  // How long it may run,
    Seconds held;     // and how long something may keep it from running.
    StopToken stop;
  };

  // `defaults` are environment variables that are set unless the user has set them.
  Channel(const std::vector<std::string>& command, Facts defaults);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Writes a line to its stdin.
  void nudge() const;
  // Waits until it prints `marker`, which is then cut out of its output, or ends.
  Heard await(std::string_view marker, const Wait& wait);
  // Of the last wait.
  [[nodiscard]] const WaitClock& clock() const { return clock_; }

  // Closes its stdin and waits for `grace`, then ends it and its group by signals.
  Ending stop(Seconds grace);

  // The end of what it printed on stdout and stderr since the last call.
  std::string take_output();

 private:
  // Returns whether there was anything to read.
  bool listen(int milliseconds);

  Descriptor input_;
  Descriptor output_;
  std::optional<Process> process_;
  std::string heard_;
  WaitClock clock_;
};

}  // namespace heddle::common
