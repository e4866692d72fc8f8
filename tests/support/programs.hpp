// Small random programs that use every kind of step, as protocols.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "heddle/heddle.hpp"

namespace heddle::test {

class RandomProgram {
 public:
  enum class Code : std::uint8_t {
    load,
    store,
    swap,
    add,
    read,
    write,
    read_both,
    write_both,
    own_load,
    own_store,  // In remote memory, by the owner's processor.
    fence,
    flush,
    await,
    await_either,
    lock,
    choose,
    barrier,
    mark,
    return_if_seen,
    check,
    // Only `add_meeting` makes these.
    sync_warp,
    ballot,
  };

  struct Instruction {
    Code code;
    std::uint32_t word;  // Which of three.
    Word value;
    bool waits;  // Whether a remote access is completed at once.
    Order order;
    Scope scope;
  };

  RandomProgram(std::uint64_t seed, Route route);
  RandomProgram(const RandomProgram&) = delete;
  RandomProgram& operator=(const RandomProgram&) = delete;
  ~RandomProgram() = default;

  // Turns each plain access and fence into an atomic one, and gives all the order seq_cst.
  void make_seq_cst();
  // Puts one step of this code somewhere into the first operation of each actor.
  void add_meeting(Code code, std::uint64_t seed);

  [[nodiscard]] bool has_spins() const;
  [[nodiscard]] std::string listing() const;

  detail::Definition definition;
  Scenario scenario;
  std::vector<std::vector<Instruction>> bodies;  // An operation's argument is an index here.
};

}  // namespace heddle::test
