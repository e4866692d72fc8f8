// A counter on rank 0. Most NICs' atomics are atomic only against each other, so even its owner
// must add through the NIC.
#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace rdma_counter {
namespace {

using heddle::Expect;
using heddle::Remote;

struct NicOnly {
  heddle::Ptr<std::int64_t> counter;

  explicit NicOnly(heddle::Setup& setup) : counter{setup.place<std::int64_t>("counter")} {}

  std::int64_t add(Remote& memory, std::int64_t amount) const {
    return memory.wait(memory.fetch_add(counter, amount));
  }

  std::int64_t read(Remote& memory) const { return memory.wait(memory.fetch(counter)); }
};

struct Mixed : NicOnly {
  using NicOnly::NicOnly;

  std::int64_t add(Remote& memory, std::int64_t amount) const {
    if (memory.rank() != counter.rank()) return NicOnly::add(memory, amount);
    return memory.cpu().fetch_add(counter, amount, heddle::Order::seq_cst);
  }
};

template <class Variant>
heddle::Protocol variant(const std::string& name, const std::string& summary, Expect on_a_model,
                         Expect on_hardware) {
  using heddle::operation, heddle::Phase;
  return heddle::protocol<Variant>("rdma-counter/" + name, summary,
                                   operation<&Variant::add>("add", {heddle::range(1, 1)}),
                                   operation<&Variant::read>("read", {}, {.phases = Phase::after}))
      .spec("counter")
      .actors(2, 4096)
      .meant_for("rdma-word", "verbs")
      .property(heddle::sometimes("operations-overlap", heddle::operations_overlap))
      .expect("rdma-word", on_a_model)
      .expect("rdma-line", on_a_model)
      .expect("rdma-ordered", on_a_model)
      .expect("verbs", on_hardware)
      .expect("mpi", on_hardware);
}

HEDDLE_REGISTER(variant<NicOnly>("card-only", "All add through the NIC.", Expect::holds,
                                 Expect::holds));
HEDDLE_REGISTER(variant<Mixed>("mixed",
                               "The owner adds with a CPU atomic, the others through the NIC.",
                               Expect::violated, Expect::either));

}  // namespace
}  // namespace rdma_counter
