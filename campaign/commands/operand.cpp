// What a command is given to run may be a protocol's name, a source or a program.
#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/programs/protocol_source.hpp"
#include "frontends/native/compiler.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

using RunProtocol = std::function<void(const std::string&, const RunRequest&, const ResultSink&)>;
using RunProgram = std::function<Result(const std::filesystem::path&, const RunRequest&)>;

Verdict run_operand(const std::string& operand, RunRequest request, const ResultSink& sink,
                    const RunProtocol& run_protocol, const RunProgram& run_program) {
  std::error_code missing;
  const bool is_file =
      find_protocol(operand) == nullptr &&
      (native::is_source(operand) || std::filesystem::is_regular_file(operand, missing));
  if (is_file && !(native::is_source(operand) && native::registers_protocols(operand))) {
    sink(run_program(operand, request));
    return Verdict::holds;
  }
  if (!request.arguments.empty() || !request.spec.empty()) {
    if (!is_file) protocol_named(operand);
    throw Error{request.arguments.empty()
                    ? "only a program takes --spec; a protocol names its own"
                    : "'" + abridged(request.arguments.front()) +
                          "' is one word too many: only a program takes arguments"};
  }
  if (!is_file) {
    if (request.flags || !request.ignored_races.empty())
      throw Error{"--flags and --ignore-race are for a file, not for a protocol's name"};
    run_protocol(operand, request, sink);
    return Verdict::holds;
  }
  if (programs::loaded_protocols().empty()) return programs::run_again_with(operand, request);
  request.source = std::filesystem::absolute(operand).lexically_normal();
  for (const auto& name : programs::loaded_protocols()) run_protocol(name, request, sink);
  return Verdict::holds;
}

}  // namespace

Verdict explore_operand(const std::string& operand, const RunRequest& request,
                        const ResultSink& sink) {
  return run_operand(operand, request, sink, explore_protocol, programs::explore_program);
}

Verdict stress_operand(const std::string& operand, const RunRequest& request,
                       const ResultSink& sink) {
  return run_operand(operand, request, sink, stress_protocol, programs::stress_program);
}

Verdict advise_on_operand(Goal goal, const std::string& operand, const RunRequest& request,
                          const ResultSink& sink) {
  return run_operand(
      operand, request, sink,
      [&](const auto& name, const auto& own, const auto& give) {
        give(advise_on_protocol(goal, name, own));
      },
      [&](const auto& file, const auto& own) { return advise_on_program(goal, file, own); });
}

}  // namespace heddle
