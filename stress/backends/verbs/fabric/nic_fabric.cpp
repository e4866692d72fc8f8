#include "stress/backends/verbs/fabric/nic_fabric.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "runtime/nic.hpp"
#include "stress/backends/common/last_words.hpp"

namespace heddle::verbs {
namespace {

using detail::Access;

struct Label {
  std::array<char, 256> description{};
  bool is_software = false;
};

// Offset 0 is in no protocol's memory.
Access first_word_of(std::uint32_t rank, Action action) {
  return {.action = action, .size = sizeof(Word), .address = {0, static_cast<Rank>(rank)}};
}

}  // namespace

Facts NicFabric::facts() const {
  Facts all = World::facts();
  all.insert(facts_.begin(), facts_.end());
  return all;
}

std::byte* NicFabric::attach(std::uint32_t size, const Origin& origin) {
  if (!device_) connect(origin.settings);
  if (!memory_ || memory_->bytes().size() < size) {
    memory_.emplace(*device_, size,
                    has_relaxed_ordering(origin.settings) ? Pinned::Users::peers_in_any_order
                                                          : Pinned::Users::peers);
    const Peer own{reinterpret_cast<std::uintptr_t>(memory_->bytes().data()),
                   memory_->region().rkey};
    peers_ = exchange(std::vector(workers(), own));
    try_out();
  }
  return memory_->bytes().data();
}

void NicFabric::connect(const Settings& settings) {
  device_.emplace(settings);
  connections_.emplace(*device_, workers());
  connections_->connect(exchange(connections_->endpoints()));
  facts_ = connections_->facts();

  Label own{.is_software = device_->is_software()};
  device_->description().copy(own.description.data(), own.description.size() - 1);
  std::vector<std::string> devices;
  for (const Label& label : exchange(std::vector(workers(), own))) {
    if (label.is_software) facts_[emulator_fact] = "Soft-RoCE";
    if (std::ranges::count(devices, label.description.data()) == 0) {
      devices.emplace_back(label.description.data());
    }
  }
  facts_["devices"] = fmt::format("{}", fmt::join(devices, "; "));
  if (utsname system{}; uname(&system) == 0) facts_["kernel"] = std::data(system.release);
}

// A NIC that cannot reach its neighbour, or whose atomics are of the other byte order, must fail
// here, where no protocol gets the blame.
void NicFabric::try_out() {
  const Access access = first_word_of((self() + 1) % workers(), Action::load);
  Word mark = 0x0123'4567'89AB'CDEF;
  Request write = request_for(IBV_WR_RDMA_WRITE, access, 0);
  write.data = std::as_writable_bytes(std::span{&mark, 1});
  connections_->post(write);
  bool is_right = ask(IBV_WR_RDMA_READ, access) == mark;
  if (device_->has_atomics()) {
    is_right = is_right && ask(IBV_WR_ATOMIC_FETCH_AND_ADD, access, 1) == mark &&
               ask(IBV_WR_ATOMIC_CMP_AND_SWP, access, mark + 1, 2) == mark + 1 &&
               ask(IBV_WR_RDMA_READ, access) == 2;
  }
  if (!is_right) common::give_up(device_->name() + " got a word wrong that nothing contended");
  meet(0);
}

Request NicFabric::request_for(ibv_wr_opcode opcode, const Access& access,
                               std::uint32_t offset) const {
  const auto peer = holder(access.address.rank);
  return {.opcode = opcode,
          .peer = peer,
          .address = peers_[peer].address + offset,
          .key = peers_[peer].key,
          .access = access};
}

Word NicFabric::ask(ibv_wr_opcode opcode, const Access& access, Word compare, Word swap) {
  Word found = 0;
  Request request = request_for(opcode, access, word_around(access));
  request.data = std::as_writable_bytes(std::span{&found, 1});
  request.compare_or_add = compare;
  request.swap = swap;
  connections_->post(request);
  connections_->await([&](const Request& one) { return one.data.data() == request.data.data(); });
  return found;
}

void NicFabric::start(Transfer& transfer) {
  const Access& access = transfer.access;
  Request request = request_for(IBV_WR_RDMA_READ, access, access.address.offset);
  request.data = transfer.data();
  request.serial = transfer.ticket.serial;
  if (access.action == Action::write) {
    request.opcode = IBV_WR_RDMA_WRITE;
    peers_[request.peer].has_unlanded_writes.at(access.queue) = true;
  } else if (access.action == Action::add && !access.is_float && access.size == sizeof(Word)) {
    request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
    request.compare_or_add = access.operand.low;
  } else if (access.action == Action::compare_swap && access.size == sizeof(Word)) {
    request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    request.compare_or_add = access.expected;
    request.swap = access.operand.low;
  } else if (is_nic_atomic(access.action)) {
    return swap_until_done(transfer);
  }
  connections_->post(request);
}

// Even a replace, since a WRITE could land inside another rank's atomic and be lost.
void NicFabric::swap_until_done(Transfer& transfer) {
  const Access& access = transfer.access;
  Word word = ask(IBV_WR_RDMA_READ, access);
  WordUpdate update = update_word(access, word);
  while (update.writes) {
    const Word found = ask(IBV_WR_ATOMIC_CMP_AND_SWP, access, word, update.left);
    if (std::exchange(word, found) == found) break;
    update = update_word(access, word);
  }
  if (has_result(access.action)) std::memcpy(transfer.data().data(), &update.found, access.size);
}

// A WRITE's completion says only that the peer's NIC has it. A READ behind it lands it.
void NicFabric::complete(const Access& wait) {
  if (wait.action == Action::flush || wait.action == Action::flush_all) {
    for (std::uint32_t peer = 0; peer < workers(); ++peer) {
      const bool is_meant = wait.action == Action::flush_all || peer == holder(wait.address.rank);
      for (Access read = first_word_of(peer, Action::read);
           is_meant && read.queue < Remote::queue_pairs; ++read.queue) {
        if (std::exchange(peers_[peer].has_unlanded_writes.at(read.queue), false))
          ask(IBV_WR_RDMA_READ, read);
      }
    }
  }
  connections_->await([&](const Request& request) {
    return Transfers::covers(wait, request.serial, request.access.address.rank);
  });
}

}  // namespace heddle::verbs
