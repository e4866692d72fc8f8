// Small random protocols whose operations wait and retry in the ways that real ones do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/scenario.hpp"
#include "heddle/heddle.hpp"

namespace heddle::test {

class LoopingProtocol {
 public:
  enum class Code : std::uint8_t {
    load,
    store,
    add,
    mark,
    choose,
    ask_who,
    await,      // Until the word is not 0.
    increment,  // By compare-and-swap, after a load in each try.
    guess,      // The same, but the failed swap gives the next guess.
    push,       // The same as `increment`, with a store to a word of its own in each try.
    peek,       // At the word that a push of the first operation stores to.
    section,    // Under a lock, with marks.
    back_out,   // It adds, and undoes that while the lock is held.
  };

  struct Instruction {
    Code code;
    std::uint32_t word;  // Which of two.
    Word value;
    Order order;
  };

  // A bounded loop counts its tries, so that no reduction applies, and fails a check after the
  // last.
  enum class Loops : std::uint8_t { declared, plain, bounded };

  LoopingProtocol(std::uint64_t seed, Route route, Loops loops);
  LoopingProtocol(const LoopingProtocol&) = delete;
  LoopingProtocol& operator=(const LoopingProtocol&) = delete;
  ~LoopingProtocol() = default;

  [[nodiscard]] std::string listing() const;

  Loops loops;
  detail::Definition definition;
  Scenario scenario;
  std::vector<std::vector<Instruction>> bodies;  // An operation's argument is an index here.
};

}  // namespace heddle::test
