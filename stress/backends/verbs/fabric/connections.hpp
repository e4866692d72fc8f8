// One rank's reliable connections, some to each rank and to itself, and the work requests that
// are in flight on them. All complete into one queue.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/trace.hpp"
#include "heddle/remote.hpp"
#include "stress/backends/verbs/fabric/device.hpp"

namespace heddle::verbs {

// What a peer needs in order to connect.
struct Endpoint {
  ibv_gid gid;
  std::array<std::uint32_t, Remote::queue_pairs> queue_pairs;
  ibv_mtu mtu;
  std::uint16_t lid;
  std::uint8_t reads_served;  // READs and atomics at once.
};

struct Request {
  ibv_wr_opcode opcode{};
  std::uint32_t peer = 0;
  std::uint64_t address = 0;
  std::uint32_t key = 0;
  std::span<std::byte> data;  // What a WRITE sends, or where a result goes when it completes.
  Word compare_or_add = 0;
  Word swap = 0;

  // The protocol's access that it serves.
  detail::Access access{};
  std::uint64_t serial = 0;
};

class Connections {
 public:
  Connections(const Device& device, std::uint32_t ranks);

  // One for each peer.
  [[nodiscard]] std::vector<Endpoint> endpoints() const;
  void connect(const std::vector<Endpoint>& peers);
  // The traffic class and service level that the device has taken for them.
  [[nodiscard]] Facts facts() const;

  // If the queues are full, it first waits for room.
  void post(const Request& request);

  // Returns when no request in flight `is_awaited`.
  template <class Test>
  void await(Test is_awaited) {
    for (const auto& slot : slots_) {
      while (slot && is_awaited(*slot)) poll();
    }
  }

 private:
  [[nodiscard]] std::span<std::byte> buffer_of(std::size_t slot) const;
  [[nodiscard]] bool needs_fence(const Request& request) const;
  void poll();

  const Device& device_;
  std::vector<std::optional<Request>> slots_;  // Each has a registered buffer.
  Pinned buffers_;
  Owned<ibv_cq, ibv_destroy_cq> completions_;
  std::vector<Owned<ibv_qp, ibv_destroy_qp>> queue_pairs_;
  std::uint32_t empty_polls_ = 0;
};

}  // namespace heddle::verbs
