#include "stress/backends/verbs/fabric/connections.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "heddle/remote.hpp"
#include "runtime/nic.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::verbs {
namespace {

constexpr int most_in_flight = 16;
constexpr std::uint32_t polls_before_yielding = 256;
// A request is sent 8 times, 0.5 s apart (4.096 us << 17), before its peer counts as dead.
constexpr std::uint8_t timeout = 17;
constexpr std::uint8_t retries = 7;

std::size_t depth_for(const ibv_device_attr& limits) {
  return static_cast<std::size_t>(std::min({most_in_flight, limits.max_qp_wr, limits.max_cqe}));
}

std::uint8_t reads_at_once(int limit) {
  return static_cast<std::uint8_t>(std::min(limit, most_in_flight));
}

void modify(ibv_qp* queue_pair, ibv_qp_attr attributes, int mask, const char* call) {
  require(ibv_modify_qp(queue_pair, &attributes, IBV_QP_STATE | mask), call);
}

const char* verb_of(ibv_wr_opcode opcode) {
  if (opcode == IBV_WR_RDMA_READ) return "a READ";
  return opcode == IBV_WR_RDMA_WRITE ? "a WRITE" : "an atomic";
}

}  // namespace

Connections::Connections(const Device& device, std::uint32_t ranks)
    : device_{device},
      slots_(depth_for(device.limits())),
      buffers_{device, slots_.size() * Remote::max_transfer, Pinned::Users::own_nic},
      completions_{required(
          ibv_create_cq(device.context(), static_cast<int>(slots_.size()), nullptr, nullptr, 0),
          "ibv_create_cq")} {
  if (std::cmp_greater(ranks * Remote::queue_pairs, device.limits().max_qp)) {
    common::give_up(fmt::format("{} has too few queue pairs for {} ranks", device.name(), ranks));
  }
  while (queue_pairs_.size() < std::size_t{ranks} * Remote::queue_pairs) {
    ibv_qp_init_attr wanted{.send_cq = completions_.get(),
                            .recv_cq = completions_.get(),
                            .cap = {.max_send_wr = static_cast<std::uint32_t>(slots_.size()),
                                    .max_recv_wr = 1,
                                    .max_send_sge = 1,
                                    .max_recv_sge = 1},
                            .qp_type = IBV_QPT_RC,
                            .sq_sig_all = 1};
    queue_pairs_.emplace_back(required(ibv_create_qp(device.domain(), &wanted), "ibv_create_qp"));
    modify(queue_pairs_.back().get(),
           {.qp_state = IBV_QPS_INIT,
            .qp_access_flags = device.peer_access(),
            .port_num = device.port_number()},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, "ibv_modify_qp to INIT");
  }
}

std::vector<Endpoint> Connections::endpoints() const {
  std::vector<Endpoint> all;
  for (std::size_t first = 0; first < queue_pairs_.size(); first += Remote::queue_pairs) {
    Endpoint& own = all.emplace_back(Endpoint{device_.gid().gid,
                                              {},
                                              device_.port().active_mtu,
                                              device_.port().lid,
                                              reads_at_once(device_.limits().max_qp_rd_atom)});
    for (std::size_t n = 0; n < Remote::queue_pairs; ++n)
      own.queue_pairs.at(n) = queue_pairs_[first + n]->qp_num;
  }
  return all;
}

void Connections::connect(const std::vector<Endpoint>& peers) {
  for (std::size_t n = 0; n < queue_pairs_.size(); ++n) {
    const Endpoint& peer = peers[n / Remote::queue_pairs];
    modify(queue_pairs_[n].get(),
           {.qp_state = IBV_QPS_RTR,
            .path_mtu = std::min(peer.mtu, device_.port().active_mtu),
            .dest_qp_num = peer.queue_pairs.at(n % Remote::queue_pairs),
            .ah_attr = device_.route_to(peer.gid, peer.lid),
            .max_dest_rd_atomic = reads_at_once(device_.limits().max_qp_rd_atom)},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
           "ibv_modify_qp to RTR, which needs a route to the peer's GID (--set gid),");
    modify(queue_pairs_[n].get(),
           {.qp_state = IBV_QPS_RTS,
            .max_rd_atomic =
                std::min(peer.reads_served, reads_at_once(device_.limits().max_qp_init_rd_atom)),
            .timeout = timeout,
            .retry_cnt = retries},
           IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
               IBV_QP_MAX_QP_RD_ATOMIC,
           "ibv_modify_qp to RTS");
  }
}

Facts Connections::facts() const {
  ibv_qp_attr taken{};
  ibv_qp_init_attr made{};
  require(ibv_query_qp(queue_pairs_.front().get(), &taken, IBV_QP_AV, &made), "ibv_query_qp");
  return {{"traffic-class", std::to_string(taken.ah_attr.grh.traffic_class)},
          {"service-level", std::to_string(taken.ah_attr.sl)}};
}

std::span<std::byte> Connections::buffer_of(std::size_t slot) const {
  return buffers_.bytes().subspan(slot * Remote::max_transfer, Remote::max_transfer);
}

// A queue pair keeps everything behind a WRITE by itself, but nothing behind a READ or an atomic.
bool Connections::needs_fence(const Request& request) const {
  return std::ranges::any_of(slots_, [&](const std::optional<Request>& earlier) {
    return earlier && earlier->opcode != IBV_WR_RDMA_WRITE &&
           must_follow(request.access, earlier->access, false);
  });
}

void Connections::post(const Request& request) {
  const auto is_free = [](const std::optional<Request>& slot) { return !slot; };
  while (std::ranges::none_of(slots_, is_free)) poll();
  const auto slot =
      static_cast<std::size_t>(std::ranges::find_if(slots_, is_free) - slots_.begin());
  const bool is_atomic = request.opcode != IBV_WR_RDMA_READ && request.opcode != IBV_WR_RDMA_WRITE;
  if (is_atomic && !device_.has_atomics()) common::give_up(device_.name() + " has no atomics");

  std::byte* buffer = buffer_of(slot).data();
  if (request.opcode == IBV_WR_RDMA_WRITE) std::ranges::copy(request.data, buffer);
  ibv_sge piece{reinterpret_cast<std::uintptr_t>(buffer),
                static_cast<std::uint32_t>(request.data.size()), buffers_.region().lkey};
  ibv_send_wr work{.wr_id = slot,
                   .sg_list = &piece,
                   .num_sge = 1,
                   .opcode = request.opcode,
                   .send_flags = needs_fence(request) ? unsigned{IBV_SEND_FENCE} : 0U};
  if (is_atomic) {
    work.wr.atomic = {request.address, request.compare_or_add, request.swap, request.key};
  } else {
    work.wr.rdma = {request.address, request.key};
  }
  ibv_send_wr* refused = nullptr;
  require(
      ibv_post_send(queue_pairs_[request.peer * Remote::queue_pairs + request.access.queue].get(),
                    &work, &refused),
      "ibv_post_send");
  slots_[slot] = request;
}

void Connections::poll() {
  ibv_wc completion{};
  const int count = ibv_poll_cq(completions_.get(), 1, &completion);
  if (count < 0) require(EIO, "ibv_poll_cq");
  if (count == 0) {
    if (++empty_polls_ > polls_before_yielding) std::this_thread::yield();
    return;
  }
  empty_polls_ = 0;
  const Request done = std::exchange(slots_.at(completion.wr_id), std::nullopt).value();
  if (completion.status != IBV_WC_SUCCESS) {
    common::give_up(fmt::format(
        "{} from {} to rank {} failed: {}{}", verb_of(done.opcode), device_.name(), done.peer,
        ibv_wc_status_str(completion.status),
        completion.status == IBV_WC_RETRY_EXC_ERR ? ", so that rank is dead or out of reach" : ""));
  }
  if (done.opcode != IBV_WR_RDMA_WRITE) {
    std::memcpy(done.data.data(), buffer_of(completion.wr_id).data(), done.data.size());
  }
}

}  // namespace heddle::verbs
