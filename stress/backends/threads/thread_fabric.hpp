// Joins workers that are threads of one process, and so share one memory.
#pragma once

#include <array>
#include <atomic>
#include <barrier>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "stress/backends/common/fabric.hpp"
#include "stress/backends/threads/emulated_nic.hpp"

namespace heddle {

class ThreadFabric final : public common::Fabric {
 public:
  class SharedState {
   public:
    explicit SharedState(std::uint32_t workers)
        : workers_{workers}, idle_{workers}, attendance_(workers) {}

   private:
    friend class ThreadFabric;
    struct alignas(detail::line_size) Line {
      std::array<std::byte, detail::line_size> bytes;
    };

    std::uint32_t workers_;
    std::barrier<> idle_;
    std::vector<detail::Attendance> attendance_;
    std::string message_;
    std::vector<Line> memory_;
    std::optional<EmulatedNic> nic_;  // Without one, remote accesses take effect at once.

    alignas(detail::line_size) std::atomic<std::uint32_t> arrived_{0};
    std::atomic<std::uint32_t> flags_{0};
    // How many meetings are over, above the flags of the last.
    alignas(detail::line_size) std::atomic<std::uint64_t> released_{0};
  };

  ThreadFabric(SharedState& shared, std::uint32_t self) : shared_{shared}, self_{self} {}

  [[nodiscard]] std::uint32_t self() const override { return self_; }
  [[nodiscard]] std::uint32_t workers() const override { return shared_.workers_; }
  [[nodiscard]] Facts facts() const override;

  std::string broadcast(std::string bytes) override;
  std::uint32_t meet(std::uint32_t flags) override;
  std::byte* attach(std::uint32_t size, const Origin& origin) override;

  detail::Attendance* attendance() override { return shared_.attendance_.data(); }
  detail::Bits touch(const detail::Access& access, std::byte* location) override;
  void start(Transfer& transfer) override;
  void complete(const detail::Access& wait) override;
  void synchronize() override {}
  void relax() override;

 private:
  SharedState& shared_;
  std::uint32_t self_;
  std::byte* memory_ = nullptr;
  EmulatedNic* nic_ = nullptr;
};

}  // namespace heddle
