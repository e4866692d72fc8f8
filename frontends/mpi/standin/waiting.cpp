// The part of the simulation in which ranks wait, test and spin, and in which that ends in a hang.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "frontends/mpi/standin/entries.hpp"
#include "frontends/mpi/standin/simulation.hpp"

namespace heddle::mpi::standin {

using Otherwise = Wait::Otherwise;

// The move ends even if there is nothing to wait for, so that where it ends does not depend on the
// schedule.
bool Simulation::await(Wait wait) {
  running_->state.wait = &wait;
  suspend();
  running_->state.wait = nullptr;
  return !wait.has_given_up;
}

std::uint32_t Simulation::pick(std::uint32_t count) {
  if (count < 2) return 0;
  suspend();
  return turn_->pick(count);
}

// To succeed is to wait until that is possible. If it never is, the failure covers the execution.
std::optional<std::uint32_t> Simulation::test(std::uint32_t choices,
                                              std::function<bool(std::uint32_t)> is_ready) {
  auto& failures = running_->state.failed_tests;
  const bool may_fail = failures < most_failed_tests_;
  const auto any_is_ready = [choices, is_ready] {
    for (std::uint32_t n = 0; n < choices; ++n) {
      if (is_ready(n)) return true;
    }
    return false;
  };
  if (!may_fail) {
    leave_out(
        "A rank's tests failed several times in a row, in a loop that did other work. After that "
        "they failed only where they had to (--set max-tries).");
  }
  const auto choice = pick(choices + (may_fail ? 1 : 0));
  const auto otherwise = [&] {
    return may_fail || any_is_ready() ? Otherwise::is_covered : Otherwise::gives_up;
  };
  if (choice < choices && await({[&] { return is_ready(choice); }, otherwise})) {
    failures = 0;
    running_->spins.note_effect();
    return choice;
  }
  ++failures;
  running_->spins.note_look({.would_succeed = any_is_ready});
  return std::nullopt;
}

bool Simulation::give_up_a_test() {
  Wait* first = nullptr;
  for (const auto& rank : ranks_) {
    Wait* wait = rank->state.has_ended ? nullptr : rank->state.wait;
    const auto otherwise =
        wait != nullptr && wait->otherwise ? wait->otherwise() : Otherwise::hangs;
    is_covered_ = is_covered_ || otherwise == Otherwise::is_covered;
    const bool has_failed_less = first == nullptr || running_ != rank.get();
    if (otherwise == Otherwise::gives_up && has_failed_less) first = wait;
  }
  if (first != nullptr) first->has_given_up = true;
  return is_covered_ || first != nullptr;
}

void Simulation::look_at(Rank& rank, std::int32_t owner, Stretch bytes) {
  if (!rank.spins.is_in_a_try()) return;
  const std::span now{globals.place_of(owner, bytes.start), static_cast<std::size_t>(bytes.size)};
  rank.spins.note_look({owner, bytes, Hash{}.add_bytes(now)});
}

bool Simulation::has_changed(const Look& look) {
  if (look.would_succeed) return look.would_succeed();
  return look.seen != Hash{}.add_bytes({globals.place_of(look.owner, look.bytes.start),
                                        static_cast<std::size_t>(look.bytes.size)});
}

// If it is a test that would now succeed, another execution has waited for that.
void Simulation::visit(std::span<const std::byte> state) {
  Rank& rank = *running_;
  if (has_changed_hidden_state()) rank.spins.note_effect();
  if (!rank.spins.visit(rank.thread.caller, state, rank.state.locks, rank.state.in_flight)) return;
  const auto looks = rank.spins.looks();
  if (rank.is_open()) rank.flush(rank.recording);
  if (std::ranges::none_of(looks, [&](const Look& one) { return has_changed(one); })) {
    await({.until = [&] { return rank.state.woken_by.has_value(); }, .is_a_spin = true});
    turn_->follow(*std::exchange(rank.state.woken_by, std::nullopt));
  }
  is_covered_ = rank.state.failed_tests <= most_failed_tests_ && most_failed_tests_ > 0 &&
                std::ranges::any_of(looks, [](const Look& one) {
                  return one.would_succeed && one.would_succeed();
                });
  rank.spins.note_effect();
  check();
}

void Simulation::wake_sleepers() {
  for (const auto& rank : ranks_) {
    RankState& state = rank->state;
    if (state.wait != nullptr && state.wait->is_a_spin && !state.woken_by &&
        std::ranges::any_of(rank->spins.looks(),
                            [&](const Look& one) { return has_changed(one); })) {
      state.woken_by = turn_->number();
    }
  }
}

void Simulation::start(const std::shared_ptr<Helper>& helper) {
  helper->call = running_->state.call;
  helper->number = ++running_->state.helpers;
  helper->started = turn_->number();
  helpers_.push_back(helper);
}

// Each line of memory gets the next resources when it is first touched, and keeps them.
void Simulation::touch(std::int64_t space, Stretch bytes, bool writes) {
  constexpr std::int64_t line = 1024;
  for (auto at = bytes.start; at < bytes.end(); at += line - at % line) {
    const auto next = static_cast<std::uint32_t>(resources_.size() * line);
    const auto first = resources_.try_emplace({space, at / line}, next).first->second;
    turn_->touch(first + static_cast<std::uint32_t>(at % line),
                 static_cast<std::uint32_t>(std::min(bytes.end() - at, line - at % line)), writes);
  }
}

void Simulation::report_hang() {
  constexpr std::size_t most_named = 4;
  std::vector<std::string> waits;
  for (const auto& rank : ranks_) {
    if (rank->state.has_ended) continue;
    waits.push_back(rank->state.wait->is_a_spin
                        ? fmt::format("rank {} polls at {}", rank->number, rank->place())
                        : fmt::format("rank {} waits in {} ({})", rank->number,
                                      rank->state.function, rank->place()));
  }
  if (waits.empty()) return;
  if (waits.size() > most_named) {
    waits[most_named - 1] = fmt::format("{} more wait too", waits.size() - most_named + 1);
    waits.resize(most_named);
  }
  auto message = fmt::format("No rank can go on: {}", listed(waits, "and"));
  if (!helpers_.empty()) {
    message += fmt::format(
        ". {} has not taken effect, and MPI need not deliver it: MPI_Win_flush is missing after it",
        describe(helpers_.front()->call));
  }
  if (!buffers_) message += ". In this execution MPI buffered nothing, as the standard allows";
  fault_ = {Fault::Type::blocked, message, Time{time_}};
}

}  // namespace heddle::mpi::standin
