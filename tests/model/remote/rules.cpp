// The rules of `rma` and of the RDMA machines, as a search through every state. It shares nothing
// with the machines.
#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "tests/model/remote/script.hpp"

namespace heddle::test {
namespace {

using enum Action;

// One step of a script, once it has begun.
struct Begun {
  std::uint32_t actor;
  std::uint32_t index;
  std::set<std::uint32_t> left;  // The words that it has yet to read or write.
  bool is_complete = false;
  std::optional<Word> held{};  // What an atomic of a NIC has read, and is about to replace.

  auto operator<=>(const Begun&) const = default;
};

struct World {
  std::array<std::uint32_t, 2> next{};
  std::array<Word, remote_words> memory{};
  std::array<std::vector<Begun>, 2> begun{};
  std::map<std::array<std::uint32_t, 3>, Word> results{};  // By actor, step and word.

  auto operator<=>(const World&) const = default;
};

class Rules {
 public:
  Rules(RemoteScripts scripts, const std::string& machine, bool is_relaxed)
      : scripts_{std::move(scripts)},
        is_mpi_{machine == "rma"},
        machine_{machine},
        is_relaxed_{is_relaxed} {
    for (auto& script : scripts_) script.push_back({flush_all, Route::remote});
  }

  RemoteBehaviour run() && {
    visit({});
    return std::move(behaviour_);
  }

 private:
  [[nodiscard]] const RemoteStep& step_of(const Begun& one) const {
    return scripts_[one.actor][one.index];
  }
  static bool writes(const RemoteStep& step) {
    return step.action == write || step.action == store || step.action == add;
  }
  static bool reads(const RemoteStep& step) {
    return step.action == read || step.action == load || step.action == add;
  }
  static bool is_own(const RemoteStep& step) { return step.route == Route::direct; }
  static bool is_transfer(const RemoteStep& step) {
    return step.action == read || step.action == write;
  }
  static std::set<std::uint32_t> words_of(const RemoteStep& step) {
    return step.is_wide ? std::set{0U, 1U, 2U} : std::set{step.word};
  }
  static bool overlap(const RemoteStep& a, const RemoteStep& b) {
    return std::ranges::any_of(words_of(a), [&](auto word) { return words_of(b).contains(word); });
  }

  void visit(const World& world) {
    if (!seen_.insert(world).second) return;
    bool has_ended = true;
    for (std::uint32_t actor = 0; actor < 2; ++actor) {
      if (world.next.at(actor) < scripts_[actor].size()) {
        has_ended = false;
        take_step(world, actor);
      }
      for (std::size_t n = 0; n < world.begun.at(actor).size(); ++n) {
        if (world.begun.at(actor)[n].left.empty()) continue;
        has_ended = false;
        take_effect(world, actor, n);
      }
    }
    if (!has_ended) return;
    std::vector<Word> outcome;
    for (const auto& [place, word] : world.results) outcome.push_back(word);
    outcome.insert(outcome.end(), world.memory.begin(), world.memory.end());
    behaviour_.outcomes.insert(outcome);
  }

  void take_step(World world, std::uint32_t actor) {
    const auto index = world.next.at(actor)++;
    const RemoteStep& step = scripts_[actor][index];
    if (!reads(step) && !writes(step)) return wait(world, actor, step);
    if (is_mpi_) look_for_races(world, step);
    if (!is_own(step) || writes(step)) {
      world.begun.at(actor).push_back({actor, index, words_of(step)});
      return visit(world);
    }
    Word found = world.memory.at(step.word);
    for (const Begun& one : world.begun.at(actor)) {
      if (is_own(step_of(one)) && one.left.contains(step.word)) found = step_of(one).value;
    }
    world.results[{actor, index, step.word}] = found;
    visit(world);
  }

  void wait(World world, std::uint32_t actor, const RemoteStep& wait) {
    for (Begun& one : world.begun.at(actor)) {
      const RemoteStep& step = step_of(one);
      const bool is_to_target =
          wait.action == flush_all || rank_of_word(wait.word) == rank_of_word(step.word);
      const bool is_awaited = is_own(step) ? is_mpi_ || wait.action == fence
                                           : wait.action != fence && is_to_target &&
                                                 (reads(step) || wait.action != flush_local);
      if (!is_awaited) continue;
      if (!one.left.empty()) return;
      one.is_complete =
          one.is_complete || is_own(step) || !writes(step) || wait.action != flush_local;
    }
    visit(world);
  }

  void look_for_races(const World& world, const RemoteStep& step) {
    for (const auto& all : world.begun) {
      for (const Begun& one : all) {
        const RemoteStep& other = step_of(one);
        if (one.is_complete || !overlap(step, other) || !(writes(step) || writes(other))) continue;
        const bool meets_an_atomic =
            is_own(step) && writes(step) && !is_own(other) && writes(other) && !one.left.empty();
        if (is_transfer(step) || is_transfer(other) || meets_an_atomic) behaviour_.races = true;
      }
    }
  }

  [[nodiscard]] bool must_follow(const RemoteStep& later, const RemoteStep& earlier) const {
    if (is_own(earlier)) return is_mpi_ ? is_own(later) && overlap(later, earlier) : true;
    if (is_own(later) || rank_of_word(later.word) != rank_of_word(earlier.word)) return false;
    const bool are_atomics_of_a_word =
        !is_transfer(later) && !is_transfer(earlier) && later.word == earlier.word;
    if (is_mpi_) return are_atomics_of_a_word || (later.fenced && reads(earlier));
    if (later.queue != earlier.queue ||
        (is_relaxed_ && later.action == write && earlier.action == write))
      return false;
    return !reads(earlier) || later.fenced || are_atomics_of_a_word;
  }

  // The sets of words that an access may move next, each at once.
  [[nodiscard]] std::vector<std::set<std::uint32_t>> pieces_of(const Begun& one) const {
    if (is_mpi_) return {one.left};
    std::map<std::uint32_t, std::set<std::uint32_t>> pieces;
    for (const auto word : one.left) pieces[machine_ == "rdma-word" ? word : word / 2].insert(word);
    std::vector<std::set<std::uint32_t>> all;
    all.reserve(pieces.size());
    for (const auto& [number, words] : pieces) all.push_back(words);
    if (machine_ == "rdma-ordered" && !(is_relaxed_ && step_of(one).action == write)) all.resize(1);
    return all;
  }

  // An atomic of a NIC reads and then writes, with no other such atomic between.
  void advance_atomic(World world, std::uint32_t actor, std::size_t n) {
    Begun& own = world.begun.at(actor)[n];
    const RemoteStep& step = step_of(own);
    if (own.held) {
      world.memory.at(step.word) = step.value + (reads(step) ? *own.held : 0);
      if (reads(step)) world.results[{actor, own.index, step.word}] = *own.held;
      own = {actor, own.index, {}};
      return visit(world);
    }
    for (const auto& all : world.begun) {
      if (std::ranges::any_of(
              all, [&](const Begun& one) { return one.held && step_of(one).word == step.word; }))
        return;
    }
    own.held = world.memory.at(step.word);
    visit(world);
  }

  void take_effect(const World& world, std::uint32_t actor, std::size_t n) {
    const auto& all = world.begun.at(actor);
    const RemoteStep& step = step_of(all[n]);
    for (std::size_t earlier = 0; earlier < n; ++earlier) {
      if (!all[earlier].left.empty() && must_follow(step, step_of(all[earlier]))) return;
    }
    if (!is_mpi_ && !is_own(step) && !is_transfer(step) && writes(step))
      return advance_atomic(world, actor, n);
    for (const auto& piece : pieces_of(all[n])) {
      World after = world;
      for (const auto word : piece) {
        const Word found = after.memory.at(word);
        if (reads(step)) after.results[{actor, all[n].index, word}] = found;
        if (writes(step)) after.memory.at(word) = step.value + (step.action == add ? found : 0);
        after.begun.at(actor)[n].left.erase(word);
      }
      visit(after);
    }
  }

  RemoteScripts scripts_;
  bool is_mpi_;
  std::string machine_;
  bool is_relaxed_;
  std::set<World> seen_;
  RemoteBehaviour behaviour_;
};

}  // namespace

RemoteBehaviour by_the_rules(const RemoteScripts& scripts, const std::string& machine,
                             bool is_relaxed) {
  return Rules{scripts, machine, is_relaxed}.run();
}

}  // namespace heddle::test
