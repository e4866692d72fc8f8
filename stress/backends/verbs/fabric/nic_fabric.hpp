// Remote memory as RDMA work requests. A get or a fetch is a READ and a put is a WRITE. A NIC has
// only 64-bit compare-and-swap and fetch-add, so every other atomic is a loop of swaps.
#pragma once

#include <optional>
#include <vector>

#include "stress/backends/mpi/fabric/world.hpp"
#include "stress/backends/verbs/fabric/connections.hpp"

namespace heddle::verbs {

class NicFabric final : public mpi::World {
 public:
  [[nodiscard]] Facts facts() const override;

  std::byte* attach(std::uint32_t size, const Origin& origin) override;

  void start(Transfer& transfer) override;
  void complete(const detail::Access& wait) override;
  void synchronize() override {}

 private:
  struct Peer {
    std::uint64_t address = 0;
    std::uint32_t key = 0;
    std::array<bool, Remote::queue_pairs> has_unlanded_writes{};
  };

  void connect(const Settings& settings);
  void try_out();

  [[nodiscard]] Request request_for(ibv_wr_opcode opcode, const detail::Access& access,
                                    std::uint32_t offset) const;
  // Makes a request on the word around `access`, waits for it, and gives what the word held.
  Word ask(ibv_wr_opcode opcode, const detail::Access& access, Word compare = 0, Word swap = 0);
  void swap_until_done(Transfer& transfer);

  std::optional<Device> device_;
  std::optional<Pinned> memory_;
  std::optional<Connections> connections_;
  std::vector<Peer> peers_;
  Facts facts_;
};

}  // namespace heddle::verbs
