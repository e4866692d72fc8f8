// The process that holds the device. Ending it is the only way to end a kernel that does not
// return, and leaves the GPU usable.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>

#include "heddle/settings.hpp"
#include "stress/backends/common/channel.hpp"
#include "stress/backends/cuda/plan.hpp"

namespace heddle::cuda {

// Memory that a supervisor shares with its worker: a mailbox, and then a launch's block.
class SharedBuffer {
 public:
  struct Mailbox;

  // A new one, or the supervisor's.
  explicit SharedBuffer(const std::filesystem::path& path = {});
  SharedBuffer(const SharedBuffer&) = delete;
  SharedBuffer& operator=(const SharedBuffer&) = delete;
  ~SharedBuffer();

  [[nodiscard]] std::string path() const;
  [[nodiscard]] Mailbox& mailbox() const;
  // It may move the mailbox.
  std::byte* block(std::uint64_t size);

 private:
  int file_ = -1;
  std::byte* bytes_ = nullptr;
  std::size_t size_ = 0;
};

// As the supervisor sees it.
class Worker {
 public:
  // Unavailable without the device that the settings name.
  Worker(const std::string& protocol, const Settings& settings, StopToken stop);

  [[nodiscard]] Capacity capacity() const { return capacity_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }
  [[nodiscard]] std::int64_t tick() const { return tick_; }

  // The launch is readable until the next. After a fault, the worker is gone.
  std::variant<detail::Launch, Fault> run(const Plan& plan, Seconds limit);
  // How long the job was suspended during that.
  [[nodiscard]] Seconds suspended() const { return channel_.clock().suspended(); }

 private:
  std::optional<Fault> make_room(std::uint64_t size);
  std::optional<Fault> ask(Seconds limit, const char* flag);

  StopToken stop_;
  Seconds stall_;
  SharedBuffer buffer_;
  common::Channel channel_;
  Capacity capacity_;
  Facts facts_;
  std::int64_t tick_ = 0;
  std::uint64_t room_ = 0;
};

bool is_on_host(const Settings& settings);
bool is_in_lockstep(const Settings& settings);

// The worker's own side.
void serve(const std::filesystem::path& buffer);

}  // namespace heddle::cuda
