#include "campaign/watch_endings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "runtime/blame.hpp"

namespace heddle {
namespace {

using Cause = Death::Cause;

// A launcher hands on the signal that ended a rank as a shell does.
int signal_behind(const Ending& launch) {
  return launch.status > 128 && launch.status < 128 + NSIG ? launch.status - 128 : launch.signal;
}

bool is_crash_signal(int signal) { return std::ranges::count(crash_signals, signal) > 0; }

// Of a rank that recorded a death, other than a good end.
std::optional<Fault> death_of(const mpi::Job& job, std::int32_t rank,
                              const std::optional<Ending>& launch) {
  const Death death = job.journals.at(rank).joined->death;
  const bool is_exit = death.cause == Cause::exit;
  const bool may_have_finished = job.has_finished(rank) || job.journals.at(rank).joined->error != 0;
  if (death.cause == Cause::unseen || (is_exit && death.number == 0 && may_have_finished)) {
    return std::nullopt;
  }
  const auto& calls = job.last_calls.at(rank);
  const bool was_in_mpi = !calls.empty() && !calls.back().has_returned();
  const Blame blame = blame_for(death);
  Fault fault{blame.type, fmt::format("Rank {} {}", rank, blame.what.data())};
  if (is_exit) {
    const bool has_aborted = was_in_mpi && calls.back()->name == "MPI_Abort";
    fault.message =
        has_aborted         ? fmt::format("Rank {} called MPI_Abort with {}", rank, death.number)
        : death.number != 0 ? fmt::format("Rank {} exited with status {}", rank, death.number)
                            : fmt::format("Rank {} ended without MPI_Finalize", rank);
    if (death.shortage != 0) {
      fault.message += fmt::format(" when it had run out of {}", lack_of(death.shortage));
    }
  }
  // A library may abort when it loses a peer.
  const int signal = launch ? signal_behind(*launch) : 0;
  if (death.cause == Cause::own_signal && was_in_mpi && signal != 0 && !is_crash_signal(signal)) {
    return std::nullopt;
  }
  return fault;
}

Fault marked(Fault fault) {
  fault.message += ", with no rule broken. The last call of each rank is marked";
  return fault;
}

}  // namespace

std::optional<Fault> ending_of(const mpi::Job& job, const std::optional<Ending>& launch) {
  std::optional<Fault> own;
  std::optional<Fault> outside;
  std::string shortage;
  for (const auto& [rank, journal] : job.journals) {
    if (const int code = journal.joined->death.shortage; code != 0 && shortage.empty())
      shortage = fmt::format(" when rank {} had run out of {}", rank, lack_of(code));
    auto fault = death_of(job, rank, launch);
    auto& first = fault && fault->type == Fault::Type::crash ? own : outside;
    if (!first) first = std::move(fault);
  }
  if (launch && launch->succeeded() && job.is_finished()) return std::nullopt;
  // Ranks often give up together when one of them is short of something.
  if (own && shortage.empty()) return marked(*own);
  if (own && !outside) return marked({Fault::Type::killed, own->message + shortage});
  if (outside) return marked(*outside);
  if (!launch || (launch->succeeded() && !job.gap().empty())) return std::nullopt;
  // The program's own handler may have taken the place of ours.
  if (launch->signal == 0 && is_crash_signal(signal_behind(*launch)) && job.gap().empty() &&
      signal_behind(*launch) != SIGBUS) {
    return marked(
        {Fault::Type::crash,
         fmt::format("A rank {}",
                     blame_for({Cause::own_signal, signal_behind(*launch)}).what.data())});
  }
  return Fault{Fault::Type::killed,
               fmt::format("The command {}, but no rule was broken and no rank recorded a fault of "
                           "its own. Something outside it may have ended it",
                           launch->describe())};
}

std::optional<Fault> standstill_of(const mpi::Job& job, const WaitClock& quiet, Seconds patience) {
  if (quiet.awake() < patience) return std::nullopt;
  Hold hold = quiet.held() > patience / 10 ? quiet.gravest_hold() : Hold::none;
  // Under srun the ranks are no children of the launcher, and it may outlive one of them. Open
  // MPI's mpirun now and then hangs once a rank has failed.
  for (const auto& [rank, journal] : job.journals) {
    const pid_t process = journal.joined->process;
    hold = std::max(hold, hold_on(process));
    const bool is_unfinished = !job.has_finished(rank) && journal.joined->error == 0;
    if ((is_unfinished || death_of(job, rank, std::nullopt)) && has_ended(process)) {
      return ending_of(job, std::nullopt)
          .value_or(marked({Fault::Type::killed,
                            fmt::format("Rank {} was killed, and the command did not end", rank)}));
    }
  }
  if (hold == Hold::stopped || (hold != Hold::none && job.is_waiting())) {
    return marked({Fault::Type::killed, fmt::format("A process was {} for {:.0f} s (--set hang-ms)",
                                                    describe(hold), quiet.awake().count())});
  }
  const bool has_threads = std::ranges::any_of(
      job.journals, [](const auto& rank) { return rank.second.joined->has_threads != 0; });
  if (has_threads || !job.is_waiting()) return std::nullopt;
  return marked(
      {Fault::Type::hang, fmt::format("Every rank waited inside MPI for {:.0f} s (--set hang-ms)",
                                      quiet.awake().count())});
}

}  // namespace heddle
