#include "stress/backends/verbs/fabric/device.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "base/death.hpp"
#include "base/error.hpp"
#include "base/host.hpp"
#include "base/text.hpp"
#include "heddle/remote.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::verbs {
namespace {

using Reason = common::LastWords::Reason;
using DeviceList = Owned<ibv_device*, ibv_free_device_list>;

std::optional<std::uint32_t> chosen(const Settings& settings, const char* name) {
  if (settings.text(name) == "auto") return std::nullopt;
  return static_cast<std::uint32_t>(settings.integer(name));
}

in6_addr address_of(const ibv_gid_entry& entry) {
  in6_addr address{};
  std::memcpy(&address, entry.gid.raw, sizeof address);
  return address;
}

// Higher is likelier to reach another host.
int merit_of(const ibv_gid_entry& entry) {
  const in6_addr address = address_of(entry);
  if (entry.gid_type == IBV_GID_TYPE_IB) return 0;
  return (entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? 4 : 0) +
         (IN6_IS_ADDR_V4MAPPED(&address) ? 2 : 0) + (IN6_IS_ADDR_LINKLOCAL(&address) ? 0 : 1);
}

}  // namespace

void require(int error, const char* call) {
  if (error == 0) return;
  std::string cause = system_error(fmt::format("{} failed on {}", call, host_name()), error).what();
  rlimit locked{};
  if ((error == ENOMEM || error == EPERM) && getrlimit(RLIMIT_MEMLOCK, &locked) == 0 &&
      locked.rlim_cur != RLIM_INFINITY) {
    cause += fmt::format(". The locked-memory limit there is {} KiB: raise it with `ulimit -l`",
                         grouped(locked.rlim_cur >> 10U));
  }
  common::give_up(cause);
}

bool has_a_device() {
  int count = 0;
  return DeviceList{ibv_get_device_list(&count)} && count > 0;
}

Device::Device(const Settings& settings)
    : traffic_class_{static_cast<std::uint8_t>(settings.integer("traffic-class"))},
      service_level_{static_cast<std::uint8_t>(settings.integer("service-level"))} {
  choose_port(settings);
  if (port_.max_msg_sz < Remote::max_transfer) {
    common::give_up(
        fmt::format("{} moves only {} at once", name(), counted(port_.max_msg_sz, "byte")));
  }
  choose_gid(settings);
  domain_.reset(required(ibv_alloc_pd(context()), "ibv_alloc_pd"));
}

void Device::choose_port(const Settings& settings) {
  int count = 0;
  const DeviceList list{ibv_get_device_list(&count)};
  if (!list && is_shortage(errno)) require(errno, "ibv_get_device_list");
  if (!list || count == 0) common::give_up(host_name() + " has no RDMA device", Reason::missing);

  const auto& wanted = settings.text("device");
  const auto wanted_port = chosen(settings, "port");
  std::vector<std::string> names;
  std::vector<std::string> flaws;
  auto reason = Reason::missing;
  for (ibv_device* device : std::span{list.get(), static_cast<std::size_t>(count)}) {
    names.emplace_back(ibv_get_device_name(device));
    if (wanted != "auto" && wanted != names.back()) continue;
    if (device->transport_type != IBV_TRANSPORT_IB) {
      flaws.push_back(names.back() + " is neither InfiniBand nor RoCE");
      continue;
    }
    context_.reset(ibv_open_device(device));
    if (!context_) {
      flaws.emplace_back(system_error("cannot open " + names.back()).what());
      reason = Reason::surroundings;
      continue;
    }
    require(ibv_query_device(context(), &limits_), "ibv_query_device");
    if (wanted_port > limits_.phys_port_cnt) {
      flaws.push_back(fmt::format("{} has no port {}", names.back(), *wanted_port));
    }
    for (std::uint32_t number = 1; number <= limits_.phys_port_cnt; ++number) {
      if (wanted_port.value_or(number) != number) continue;
      port_number_ = static_cast<std::uint8_t>(number);
      require(ibv_query_port(context(), port_number_, &port_), "ibv_query_port");
      if (port_.state == IBV_PORT_ACTIVE) return;
      reason = Reason::surroundings;
      flaws.push_back(fmt::format(
          "port {} of {} is {}{}", number, names.back(), ibv_port_state_str(port_.state),
          port_.state == IBV_PORT_INIT ? ", as it is until a subnet manager runs" : ""));
    }
  }
  if (flaws.empty()) flaws.push_back(unknown_name("RDMA device", wanted, names));
  common::give_up(fmt::format("on {}, {}", host_name(), listed(flaws, "and")), reason);
}

void Device::choose_gid(const Settings& settings) {
  const auto wanted = chosen(settings, "gid");
  is_global_ = wanted || traffic_class_ != 0 || port_.link_layer == IBV_LINK_LAYER_ETHERNET ||
               (port_.flags & IBV_QPF_GRH_REQUIRED) != 0;
  std::optional<ibv_gid_entry> best;
  // An address holds the index in one byte.
  for (std::uint32_t index = 0; std::cmp_less(index, std::min(port_.gid_tbl_len, 256)); ++index) {
    if (wanted.value_or(index) != index) continue;
    ibv_gid_entry entry{};
    const int error = ibv_query_gid_ex(context(), port_number_, index, &entry, 0);
    if (error == ENODATA) continue;
    require(error, "ibv_query_gid_ex");
    if (!best || merit_of(entry) > merit_of(*best)) best = entry;
  }
  if (!best) {
    common::give_up(fmt::format("port {} of {} has no GID{}", port_number_, name(),
                                wanted ? fmt::format(" {} (--set gid)", *wanted) : ""));
  }
  gid_ = *best;
}

ibv_ah_attr Device::route_to(const ibv_gid& gid, std::uint16_t lid) const {
  return {.grh = {.dgid = gid,
                  .sgid_index = static_cast<std::uint8_t>(gid_.gid_index),
                  .hop_limit = 64,
                  .traffic_class = traffic_class_},
          .dlid = lid,
          .sl = service_level_,
          .is_global = static_cast<std::uint8_t>(is_global_),
          .port_num = port_number_};
}

// Soft-RoCE may go by any name, but no bus holds it.
bool Device::is_software() const {
  std::error_code unreadable;
  const auto path = std::filesystem::canonical(context_->device->ibdev_path, unreadable).string();
  return path.starts_with("/sys/devices/virtual/") ||
         std::filesystem::exists(path + "/parent", unreadable);
}

std::string Device::name() const {
  return fmt::format("{} on {}", ibv_get_device_name(context_->device), host_name());
}

std::string Device::description() const {
  std::array<char, INET6_ADDRSTRLEN> gid{};
  const in6_addr address = address_of(gid_);
  inet_ntop(AF_INET6, &address, gid.data(), gid.size());
  const bool is_roce = port_.link_layer == IBV_LINK_LAYER_ETHERNET;
  return fmt::format("{} ({}, port {}, GID {} = {}, firmware {}, {} atomics)", name(),
                     is_software() ? "Soft-RoCE"
                     : is_roce     ? "RoCE"
                                   : "InfiniBand",
                     port_number_, gid_.gid_index, gid.data(), std::data(limits_.fw_ver),
                     !has_atomics()                         ? "no"
                     : limits_.atomic_cap == IBV_ATOMIC_HCA ? "hca"
                                                            : "global");
}

Pinned::Pinned(const Device& device, std::size_t size, Users users) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  size = (size + page - 1) / page * page;
  if (size > device.limits().max_mr_size) {
    common::give_up(fmt::format("{} cannot register {}", device.name(), counted(size, "byte")));
  }
  pages_.reset(static_cast<std::byte*>(required(std::aligned_alloc(page, size), "aligned_alloc")));
  std::memset(pages_.get(), 0, size);
  unsigned access = IBV_ACCESS_LOCAL_WRITE;
  if (users != Users::own_nic) access |= device.peer_access();
  if (users == Users::peers_in_any_order) access |= IBV_ACCESS_RELAXED_ORDERING;
  region_.reset(required(ibv_reg_mr(device.domain(), pages_.get(), size, access), "ibv_reg_mr"));
}

}  // namespace heddle::verbs
