// Loop-free programs on remote memory, which both an oracle and a machine can run.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "heddle/step.hpp"

namespace heddle::test {

// Words 0 and 1 share a line of rank 0, and word 2 is on its next line. Word 3 is on rank 1.
constexpr std::uint32_t remote_words = 4;
constexpr std::uint32_t rank_of_word(std::uint32_t word) { return word / 3; }

struct RemoteStep {
  Action action{};
  Route route{};
  std::uint32_t word = 0;  // Of a flush, a word of its target.
  bool is_wide = false;    // A get or put of all of rank 0's words.
  Word value = 0;
  std::uint32_t queue = 0;
  bool fenced = false;
};

// Each actor ends with a flush of all.
using RemoteScripts = std::vector<std::vector<RemoteStep>>;

struct RemoteBehaviour {
  bool races = false;
  // For each actor, all that its steps read in their order, and then the final words.
  std::set<std::vector<Word>> outcomes;
};

RemoteScripts random_scripts(std::uint64_t seed, bool is_for_a_nic);
std::string listing(const RemoteScripts& scripts);

RemoteBehaviour on_remote_machine(const RemoteScripts& scripts, const std::string& machine,
                                  bool is_relaxed);
// By trying every order that the rules in docs/reference/machines.md and docs/reference/rdma.md
// allow.
RemoteBehaviour by_the_rules(const RemoteScripts& scripts, const std::string& machine,
                             bool is_relaxed);

}  // namespace heddle::test
