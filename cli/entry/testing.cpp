// heddle/run.hpp, in a program whose `main` is someone else's.
#include <algorithm>
#include <array>
#include <csignal>
#include <ostream>

#include "campaign/attempt.hpp"
#include "cli/command_line.hpp"
#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "heddle/run.hpp"
#include "report/json.hpp"
#include "runtime/registry.hpp"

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
    if (cli::interrupt_token().requested()) std::raise(SIGINT);
  }

 private:
  static constexpr std::array signals{SIGINT,  SIGTERM, SIGHUP,  SIGUSR1, SIGUSR2,
                                      SIGXCPU, SIGALRM, SIGCHLD, SIGXFSZ};
  std::array<struct sigaction, signals.size()> saved_{};
};

Answer answer_of(const Result& result, const std::string& program) {
  const Finding& finding = result.finding;
  return {finding.verdict,
          finding.violated() ? std::optional{finding.kind} : std::nullopt,
          finding.holds() ? result.coverage : std::nullopt,
          finding.message,
          result.saved,
          result_text(result, {.program = program, .repair = repair_words(result)}),
          result_json(result)};
}

// Carries out a command for its operands.
using Work = void (*)(const std::vector<std::string>&, const RunRequest&, const ResultSink&);

Answer run(std::vector<std::string> words, const std::vector<std::string>& flags, Work work) {
  const OwnHandlers handlers;
  std::optional<Answer> gravest;
  Stopwatch stopwatch;
  const auto take = [&](Result result) {
    const Seconds since = std::exchange(stopwatch, {}).elapsed();
    if (result.seconds == 0) result.seconds = since.count();
    if (gravest && worse(gravest->verdict, result.finding.verdict) == gravest->verdict) return;
    gravest = answer_of(result, program_invocation_name);
  };
  words.insert(words.end(), flags.begin(), flags.end());
  const auto parse_and_run = [&] {
    const auto table = cli::commands();
    const cli::CommandLine line = cli::parse_command_line(table, words);
    if (line.command == nullptr) return;
    cli::set_up(*line.command, line.arguments);
    work(line.arguments.operands, line.arguments.request(), take);
  };
  if (auto failure = attempt(parse_and_run, cli::interrupt_token())) take(*std::move(failure));
  return gravest.value_or(Answer{.message = "the command gave no result"});
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Answer& answer) { return out << answer.report; }

Answer explore(const std::string& protocol, const std::vector<std::string>& flags) {
  return run({"explore", protocol}, flags,
             [](const auto& names, const auto& request, const auto& sink) {
               explore_protocol(names.front(), request, sink);
             });
}

Answer stress(const std::string& protocol, const std::vector<std::string>& flags) {
  return run({"stress", protocol}, flags,
             [](const auto& names, const auto& request, const auto& sink) {
               stress_protocol(names.front(), request, sink);
             });
}

Answer check(const std::string& file, const std::vector<std::string>& flags) {
  return run({"check", file}, flags, [](const auto& paths, const auto& request, const auto& sink) {
    check_files(paths, request, [&](const auto& path, std::future<Result>& result) {
      if (auto failure = attempt([&] { sink(result.get()); }, request.stop, path))
        sink(*std::move(failure));
    });
  });
}

}  // namespace heddle

// Workers are this binary, started again, and a report's commands name it too. The linker's
// --wrap=main puts this before the program's own main, and after its protocols have registered.
extern "C" int __real_main(int argc, char** argv, char** environment);

extern "C" int __wrap_main(int argc, char** argv, char** environment) {
  constexpr std::array<std::string_view, 3> ours{"worker", "replay", "show"};
  const bool repairs = argc > 2 && argv[1] == std::string_view{"repair"} &&
                       heddle::find_protocol(argv[2]) != nullptr;
  if (repairs || (argc > 1 && std::ranges::count(ours, argv[1]) > 0))
    return heddle::cli::run_program(argc, argv);
  return __real_main(argc, argv, environment);
}
