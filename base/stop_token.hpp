// How work learns that the user wants it to stop.
#pragma once

#include <atomic>

namespace heddle {

// Unlike std::stop_token, its flag may be set by a signal handler.
class StopToken {
 public:
  // One that never asks for a stop.
  StopToken() = default;
  explicit StopToken(const std::atomic<bool>& flag) : flag_{&flag} {}

  [[nodiscard]] bool requested() const {
    return flag_ != nullptr && flag_->load(std::memory_order_relaxed);
  }

 private:
  const std::atomic<bool>* flag_ = nullptr;
};

}  // namespace heddle
