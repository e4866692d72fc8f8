// heddle/run.hpp, in a program whose `main` is someone else's.
#include <algorithm>
#include <array>
#include <csignal>
#include <ostream>

#include "cli/commands.hpp"
#include "heddle/run.hpp"
#include "report/json.hpp"

namespace heddle {
namespace {

// Between commands the program's own handlers are in charge, and they get an interrupt after heddle
// has stopped its workers.
class OwnHandlers {
 public:
  OwnHandlers() {
    for (std::size_t n = 0; n < signals.size(); ++n) sigaction(signals[n], nullptr, &saved_[n]);
  }
  OwnHandlers(const OwnHandlers&) = delete;
  OwnHandlers& operator=(const OwnHandlers&) = delete;
  ~OwnHandlers() {
    for (std::size_t n = 0; n < signals.size(); ++n) sigaction(signals[n], &saved_[n], nullptr);
    if (interrupted()) std::raise(SIGINT);
  }

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP, SIGALRM};
  std::array<struct sigaction, signals.size()> saved_{};
};

Answer answer_of(const Result& result, const std::string& program) {
  const Finding& finding = result.finding;
  return {finding.verdict,
          finding.violated() ? std::optional{finding.kind} : std::nullopt,
          finding.holds() ? result.coverage : std::nullopt,
          finding.message,
          result.saved,
          result_text(result, {.program = program}),
          result_json(result)};
}

Answer run(std::vector<std::string> words, const std::vector<std::string>& flags) {
  const OwnHandlers handlers;
  std::optional<Answer> gravest;
  cli::Output output{[&](const Result& result) {
    if (gravest && worse(gravest->verdict, result.finding.verdict) == gravest->verdict) return;
    gravest = answer_of(result, program_invocation_name);
  }};
  words.insert(words.end(), flags.begin(), flags.end());
  cli::execute(words, output);
  return gravest.value_or(Answer{.message = "the command gave no result"});
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Answer& answer) { return out << answer.report; }

Answer explore(const std::string& protocol, const std::vector<std::string>& flags) {
  return run({"explore", protocol}, flags);
}

Answer stress(const std::string& protocol, const std::vector<std::string>& flags) {
  return run({"stress", protocol}, flags);
}

Answer check(const std::string& file, const std::vector<std::string>& flags) {
  return run({"check", file}, flags);
}

}  // namespace heddle

// Workers are this binary, started again, and a report's `replay` line names it too. The linker's
// --wrap=main puts this before the program's own main, and after its protocols have registered.
extern "C" int __real_main(int argc, char** argv, char** environment);

extern "C" int __wrap_main(int argc, char** argv, char** environment) {
  constexpr std::array<std::string_view, 3> ours{"worker", "replay", "show"};
  if (argc > 1 && std::ranges::count(ours, argv[1]) > 0)
    return heddle::cli::run_program(argc, argv);
  return __real_main(argc, argv, environment);
}
