#include "stress/backends/threads/thread_fabric.hpp"

#include <cstring>
#include <thread>

#include "stress/backends/host/processor.hpp"

namespace heddle {

Facts ThreadFabric::facts() const {
  return {{"cores", std::to_string(std::thread::hardware_concurrency())}};
}

std::string ThreadFabric::broadcast(std::string bytes) {
  if (self_ == 0) commons_.message_ = std::move(bytes);
  commons_.idle_.arrive_and_wait();
  bytes = commons_.message_;
  meet(0);
  return bytes;
}

// It spins, so that all leave within moments of each other: that is a round's common start.
std::uint32_t ThreadFabric::meet(std::uint32_t flags) {
  constexpr int spins_before_yielding = 500;
  const auto before = commons_.released_.load();
  commons_.flags_ |= flags;
  if (++commons_.arrived_ == commons_.workers_) {
    commons_.arrived_ = 0;
    commons_.released_ = (((before >> 32U) + 1) << 32U) | commons_.flags_.exchange(0);
  }
  for (int spins = 0; commons_.released_ == before;) {
    if (spins < spins_before_yielding) {
      ++spins;
    } else {
      relax();
    }
  }
  return static_cast<std::uint32_t>(commons_.released_);
}

std::byte* ThreadFabric::attach(std::uint32_t size, const Origin& origin) {
  if (self_ == 0) {
    commons_.memory_.resize(size / detail::line_size);
    const CardKind* kind = find_card(origin.machine);
    if (kind != nullptr && !commons_.card_)
      commons_.card_.emplace(*kind, origin.settings, origin.seed);
  }
  meet(0);
  if (commons_.card_) card_ = &*commons_.card_;
  memory_ = reinterpret_cast<std::byte*>(commons_.memory_.data());
  return memory_;
}

detail::Bits ThreadFabric::touch(const detail::Access& access, std::byte* location) {
  return card_ != nullptr ? card_->let_in(access, location)
                          : host::access_directly(access, location);
}

void ThreadFabric::start(Transfer& transfer) {
  if (card_ != nullptr) return card_->post(self_, transfer, memory_);
  detail::Access access = transfer.access;
  std::byte* location = memory_ + access.address.offset;
  if (access.action == Action::read) {
    std::memcpy(transfer.data().data(), location, access.size);
  } else if (access.action == Action::write) {
    std::memcpy(location, transfer.data().data(), access.size);
  } else {
    access.order = Order::seq_cst;
    const auto found = host::access_directly(access, location);
    if (has_result(access.action)) std::memcpy(transfer.data().data(), &found, access.size);
  }
}

// A put that is complete has left this processor's store buffer.
void ThreadFabric::complete(const detail::Access& wait) {
  if (card_ != nullptr) return card_->await(self_, wait);
  host::fence_directly(Order::seq_cst);
}

void ThreadFabric::relax() { std::this_thread::yield(); }

}  // namespace heddle
