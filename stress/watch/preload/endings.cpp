#include "stress/watch/preload/endings.hpp"

#include <array>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "frontends/mpi/calls/intercepted.hpp"
#include "stress/backends/mpi/fabric/refusal.hpp"
#include "stress/watch/preload/rank.hpp"

namespace heddle::watch {
namespace {

std::array<struct sigaction, NSIG> earlier_handlers;

// Then the signal goes where it would have gone: a fault recurs, and any other is sent again.
void on_crash(int signal, siginfo_t* info, void* /*context*/) {
  sigaction(signal, &earlier_handlers[static_cast<std::size_t>(signal)], nullptr);
  const Death death = death_by(*info);
  mpi::calls::this_thread().is_in_recorder = true;
  if (const std::unique_lock lock{this_rank().mutex, std::try_to_lock};
      lock && death.cause == Death::Cause::own_signal) {
    this_rank().note_overrun(true);
  }
  this_rank().note_death(death);
  mpi::calls::this_thread().is_in_recorder = false;
  if (info->si_code <= 0 || signal == SIGTRAP) raise(signal);
}

// A program whose stack has overflowed leaves none for a handler.
void lend_signal_stack() {
  static std::array<std::byte, std::size_t{256} << 10U> bytes;
  stack_t stack{};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {.ss_sp = bytes.data(), .ss_flags = 0, .ss_size = bytes.size()};
  sigaltstack(&stack, nullptr);
}

void on_exit_with(int status, void* /*nothing*/) {
  this_rank().note_death(is_inside_call() ? Death{Death::Cause::failed_call, status}
                                          : death_by_exit(status & 0xFF));
}

// In place of MPI_ERRORS_ARE_FATAL, which ends a rank without a sign.
template <class Handle>
void on_error(Handle* /*handle*/, int* code, ...) {
  const auto cause =
      mpi::is_refusal(*code) ? Death::Cause::refused_call : Death::Cause::failed_call;
  this_rank().note_death({cause, *code});
  const char* call = "MPI";
#ifdef OPEN_MPI
  // It passes the call's name. MPICH has that in the error's text.
  std::va_list more;
  va_start(more, code);
  if (const char* name = va_arg(more, const char*)) call = name;
  va_end(more);
#endif
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  PMPI_Error_string(*code, words.data(), &length);
  std::fprintf(stderr, "Fatal error in %s: %s\n", call, words.data());
  HEDDLE_REAL(Abort)(MPI_COMM_WORLD, *code);
}

void watch_for_errors_on(MPI_Comm communicator) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  PMPI_Comm_get_errhandler(communicator, &handler);
  const bool is_fatal = handler == MPI_ERRORS_ARE_FATAL;
  PMPI_Errhandler_free(&handler);
  if (!is_fatal || PMPI_Comm_create_errhandler(on_error<MPI_Comm>, &handler) != MPI_SUCCESS) return;
  PMPI_Comm_set_errhandler(communicator, handler);
  PMPI_Errhandler_free(&handler);
}

}  // namespace

void watch_for_death() {
  lend_signal_stack();
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : crash_signals) {
    sigaction(signal, &action, &earlier_handlers[static_cast<std::size_t>(signal)]);
  }
  on_exit(on_exit_with, nullptr);
  watch_for_errors_on(MPI_COMM_WORLD);
  watch_for_errors_on(MPI_COMM_SELF);
}

void watch_for_errors(MPI_Win window) {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  if (PMPI_Win_create_errhandler(on_error<MPI_Win>, &handler) != MPI_SUCCESS) return;
  PMPI_Win_set_errhandler(window, handler);
  PMPI_Errhandler_free(&handler);
}

}  // namespace heddle::watch
