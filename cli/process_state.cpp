#include "cli/process_state.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

#include "heddle/verdict.hpp"
#include "runtime/blame.hpp"

namespace heddle::cli {
namespace {

std::terminate_handler usual_terminate = nullptr;

// It allocates nothing.
template <bool prints_json>
void on_terminate() {
  if (std::current_exception()) {
    if (const Blame blame = blame_for_exception(); !blame.is_subjects()) {
      std::fprintf(prints_json ? stdout : stderr,
                   prints_json ? R"({"verdict":"inconclusive","message":"heddle %s","seconds":0})"
                                 "\n"
                               : "heddle: inconclusive: heddle %s\n",
                   blame.what.data());
      std::fflush(stdout);
      std::_Exit(static_cast<int>(Verdict::inconclusive));
    }
  }
  usual_terminate();
}

}  // namespace

void prepare_process() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
  struct sigaction children {};
  sigaction(SIGCHLD, nullptr, &children);
  if (children.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
  // A handler, since the programs that heddle starts would inherit SIG_IGN.
  std::signal(SIGXFSZ, [](int /*signal*/) {});
}

void own_process(bool prints_json) {
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  usual_terminate = std::set_terminate(prints_json ? on_terminate<true> : on_terminate<false>);
}

}  // namespace heddle::cli
