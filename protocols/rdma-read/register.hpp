// What the variants of the register share. Rank 0's processor writes an object in its own memory,
// while the other ranks fetch it with one-sided READs.
#pragma once

#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace rdma_read {

using heddle::Order;
using heddle::Ptr;
using heddle::Remote;
using heddle::Reply;
using heddle::Word;

using Payload = std::int64_t;

// A write fills both halves of the payload with its value. A torn read returns them both.
inline Reply value_of(Remote& memory, Payload first, Payload second) {
  if (first == second) return first;
  auto halves = memory.sequence();
  halves.push_back(first);
  halves.push_back(second);
  return halves;
}

constexpr bool is_locked(Word version) { return version % 2 == 1; }

// The least that a variant needs of the NIC.
enum class Needs : std::uint8_t { words, lines, ordered_lines, more_than_any_nic_gives };

template <class Variant>
heddle::Protocol variant(const std::string& name, const std::string& summary, Needs needs) {
  using heddle::Callers, heddle::Expect, heddle::operation;
  const auto given = [&](Needs nic) { return needs <= nic ? Expect::holds : Expect::violated; };
  const Expect on_hardware = needs == Needs::words ? Expect::holds : Expect::either;
  return heddle::protocol<Variant>(
             "rdma-read/" + name, summary,
             operation<&Variant::write>("write", {heddle::fresh_id()}, {.callers = Callers::first}),
             operation<&Variant::read>("read", {}, {.callers = Callers::others}))
      .spec("register")
      .preset("init", "0")
      .actors(2, 4096)
      .symmetric()
      .meant_for("rdma-word", "verbs")
      .property(heddle::sometimes("operations-overlap", heddle::operations_overlap))
      .expect("rdma-word", given(Needs::words))
      .expect("rdma-line", given(Needs::lines))
      .expect("rdma-ordered", given(Needs::ordered_lines))
      .expect("verbs", on_hardware)
      .expect("mpi", on_hardware);
}

}  // namespace rdma_read
