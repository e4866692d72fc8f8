// One port of one RDMA device, opened and checked, with its limits.
#pragma once

#include <infiniband/verbs.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>

#include "heddle/settings.hpp"

namespace heddle::verbs {

// Every verbs result goes through here. A failure ends the worker, and names the cause.
void require(int error, const char* call);

template <auto release>
struct Releaser {
  void operator()(auto* handle) const { release(handle); }
};
template <class T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

// For the calls that fail with a null pointer and errno.
template <class T>
T* required(T* handle, const char* call) {
  if (handle == nullptr) require(errno != 0 ? errno : EINVAL, call);
  return handle;
}

bool has_a_device();

class Device {
 public:
  // The settings `device`, `port` and `gid` choose it.
  explicit Device(const Settings& settings);

  [[nodiscard]] ibv_context* context() const { return context_.get(); }
  [[nodiscard]] ibv_pd* domain() const { return domain_.get(); }
  [[nodiscard]] const ibv_device_attr& limits() const { return limits_; }
  [[nodiscard]] std::uint8_t port_number() const { return port_number_; }
  [[nodiscard]] const ibv_port_attr& port() const { return port_; }
  [[nodiscard]] const ibv_gid_entry& gid() const { return gid_; }
  // How packets get from this port to that one.
  [[nodiscard]] ibv_ah_attr route_to(const ibv_gid& gid, std::uint16_t lid) const;
  [[nodiscard]] bool has_atomics() const { return limits_.atomic_cap != IBV_ATOMIC_NONE; }
  [[nodiscard]] bool is_software() const;
  // All that peers can do to its memory, as access flags.
  [[nodiscard]] unsigned peer_access() const {
    return IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE |
           (has_atomics() ? unsigned{IBV_ACCESS_REMOTE_ATOMIC} : 0U);
  }

  // "mlx5_0 on node7"
  [[nodiscard]] std::string name() const;
  // With its port, GID, firmware and atomics.
  [[nodiscard]] std::string description() const;

 private:
  void choose_port(const Settings& settings);
  void choose_gid(const Settings& settings);

  Owned<ibv_context, ibv_close_device> context_;
  Owned<ibv_pd, ibv_dealloc_pd> domain_;
  ibv_device_attr limits_{};
  std::uint8_t port_number_ = 0;
  ibv_port_attr port_{};
  ibv_gid_entry gid_{};
  bool is_global_ = false;  // Packets go by GID, as they must on RoCE, and not only by LID.
  std::uint8_t traffic_class_;
  std::uint8_t service_level_;
};

// Whole pages of zeros that the NIC may use.
class Pinned {
 public:
  enum class Users : std::uint8_t { own_nic, peers, peers_in_any_order };

  Pinned(const Device& device, std::size_t size, Users users);

  [[nodiscard]] std::span<std::byte> bytes() const { return {pages_.get(), region_->length}; }
  [[nodiscard]] const ibv_mr& region() const { return *region_; }

 private:
  Owned<std::byte, std::free> pages_;
  Owned<ibv_mr, ibv_dereg_mr> region_;
};

}  // namespace heddle::verbs
