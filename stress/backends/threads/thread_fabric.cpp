#include "stress/backends/threads/thread_fabric.hpp"

#include <cstring>
#include <thread>

#include "stress/backends/common/processor.hpp"

namespace heddle {

Facts ThreadFabric::facts() const {
  return {{"cores", std::to_string(std::thread::hardware_concurrency())}};
}

std::string ThreadFabric::broadcast(std::string bytes) {
  if (self_ == 0) shared_.message_ = std::move(bytes);
  shared_.idle_.arrive_and_wait();
  bytes = shared_.message_;
  meet(0);
  return bytes;
}

// It spins, so that all leave within moments of each other: that is a round's common start.
std::uint32_t ThreadFabric::meet(std::uint32_t flags) {
  constexpr int spins_before_yielding = 500;
  const auto before = shared_.released_.load();
  shared_.flags_ |= flags;
  if (++shared_.arrived_ == shared_.workers_) {
    shared_.arrived_ = 0;
    shared_.released_ = (((before >> 32U) + 1) << 32U) | shared_.flags_.exchange(0);
  }
  for (int spins = 0; shared_.released_ == before;) {
    if (spins < spins_before_yielding) {
      ++spins;
    } else {
      relax();
    }
  }
  return static_cast<std::uint32_t>(shared_.released_);
}

std::byte* ThreadFabric::attach(std::uint32_t size, const Origin& origin) {
  if (self_ == 0) {
    shared_.memory_.resize(size / detail::line_size);
    const NicKind* kind = find_nic(origin.machine);
    if (kind != nullptr && !shared_.nic_) shared_.nic_.emplace(*kind, origin.settings, origin.seed);
  }
  meet(0);
  if (shared_.nic_) nic_ = &*shared_.nic_;
  memory_ = reinterpret_cast<std::byte*>(shared_.memory_.data());
  return memory_;
}

detail::Bits ThreadFabric::touch(const detail::Access& access, std::byte* location) {
  return nic_ != nullptr ? nic_->let_in(access, location)
                         : common::access_directly(access, location);
}

void ThreadFabric::start(Transfer& transfer) {
  if (nic_ != nullptr) return nic_->post(self_, transfer, memory_);
  detail::Access access = transfer.access;
  std::byte* location = memory_ + access.address.offset;
  if (access.action == Action::read) {
    std::memcpy(transfer.data().data(), location, access.size);
  } else if (access.action == Action::write) {
    std::memcpy(location, transfer.data().data(), access.size);
  } else {
    access.order = Order::seq_cst;
    const auto found = common::access_directly(access, location);
    if (has_result(access.action)) std::memcpy(transfer.data().data(), &found, access.size);
  }
}

// A put that is complete has left this processor's store buffer.
void ThreadFabric::complete(const detail::Access& wait) {
  if (nic_ != nullptr) return nic_->await(self_, wait);
  common::fence_directly(Order::seq_cst);
}

void ThreadFabric::relax() { std::this_thread::yield(); }

}  // namespace heddle
