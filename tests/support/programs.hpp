// Small random programs that use every kind of step, as protocols.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "heddle/heddle.hpp"

namespace heddle::test {

class Program {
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
  };

  struct Instruction {
    Code code;
    std::uint32_t word;  // Which of three.
    Word value;
    bool waits;  // Whether a remote access is completed at once.
    Order order;
    Scope scope;
  };

  Program(std::uint64_t seed, Route route);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() = default;

  [[nodiscard]] std::string listing() const;

  detail::Definition definition;
  Scenario scenario;
  std::vector<std::vector<Instruction>> bodies;  // An operation's argument is an index here.
};

}  // namespace heddle::test
