// Runs the program in this process on real threads, again and again. Each round is a fork from
// before its constructors.
#pragma once

#include <filesystem>
#include <optional>

#include "base/deadline.hpp"
#include "core/trace.hpp"
#include "frontends/native/call_stacks.hpp"
#include "frontends/native/output.hpp"

namespace heddle {

class ProgramRounds {
 public:
  ProgramRounds(native::Hooks& hooks, native::Image image, const Settings& settings,
                bool has_delays);

  // Gives what went wrong, if anything. Unless `recording` is empty, heddle/record.h writes there.
  // A round that has begun may go past the deadline for as long as it takes to tell a hang.
  std::optional<Fault> run(std::uint64_t seed, const std::filesystem::path& recording,
                           const Deadline& deadline);

 private:
  [[noreturn]] void become_the_program(const std::filesystem::path& recording);
  std::optional<Fault> await(pid_t child, const Deadline& deadline);
  std::optional<Fault> fault_of(int status);
  bool is_stuck(pid_t child);

  native::Hooks& hooks_;
  native::Image image_;
  native::CallStacks stacks_{image_, {}};
  native::KeptOutput output_;
  Seconds hang_time_;
  bool has_delays_;
  native::Round* round_;
};

}  // namespace heddle
