// The `repair` command for a failure. It is made from the trace, so a stored one has it too.
#include <algorithm>
#include <sstream>

#include "base/error.hpp"
#include "base/text.hpp"
#include "campaign/commands.hpp"
#include "campaign/criteria.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/mpi_rounds.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/runners.hpp"
#include "core/advice.hpp"
#include "core/operation_order.hpp"
#include "core/settings.hpp"
#include "frontends/native/compiler.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

using Words = std::vector<std::string>;

// `repair` always tries those up to this size.
constexpr std::size_t actors_of_a_small_scenario = 2;
constexpr std::size_t operations_of_a_small_scenario = 2;

bool could_be_repaired(const Result& result) {
  if (!result.finding.violated() || !result.trace || !result.trace->origin ||
      (result.advice && result.advice->has_declined))
    return false;
  const Trace& trace = *result.trace;
  const Origin& origin = *trace.origin;
  const bool is_of_code = origin.facts.contains(program_fact) ||
                          (origin.kind == TraceKind::protocol && origin.route != Route::native);
  return is_of_code && !origin.facts.contains(changes_fact) &&
         (result.finding.kind == Kind::data_race || !trace.reorderings.empty());
}

// What a machine takes for this code, each with the value that it has unless the user gives one.
Settings usual_settings(const Origin& origin, const detail::Definition* protocol) {
  std::vector<Parameter> parameters;
  const auto add = [&](const std::vector<Parameter>& more) {
    parameters.insert(parameters.end(), more.begin(), more.end());
  };
  if (protocol != nullptr) add(parameters_of(*protocol));
  if (const auto known = protocol == nullptr ? find_spec(origin.spec) : std::nullopt)
    add(with_order_parameter(known->spec.parameters));
  for (const auto& machine : model::machines()) {
    if (origin.kind == TraceKind::protocol && origin.backend.empty() &&
        machine.name == origin.machine)
      add(model::parameters_of(machine));
  }
  if (origin.kind == TraceKind::mpi_calls) add(programs::mpi_parameters(false));
  if (origin.kind == TraceKind::program)
    add(programs::program_parameters(false, origin.facts.contains(cuda_fact)));
  return resolve(parameters, protocol != nullptr ? protocol->presets : Settings{}, {});
}

void add_settings(Words& words, const Origin& origin, const detail::Definition* protocol) {
  const Settings usual = usual_settings(origin, protocol);
  for (const auto& [name, text] : usual.entries()) {
    const auto own = origin.settings.entries().find(name);
    if (own == origin.settings.entries().end() || own->second == text) continue;
    // Of all placements, a trace names the one that has failed.
    const bool is_of_the_run =
        name == model::load_buffering_parameter().name ||
        (name == "hang-ms" && !origin.backend.empty()) ||
        (name == "placement" && text == "all" && own->second.find('x') == std::string::npos);
    if (!is_of_the_run) words.insert(words.end(), {"--set", name + '=' + own->second});
  }
}

std::string usual_machine(const Origin& origin, const detail::Definition* protocol) {
  if (origin.kind == TraceKind::protocol) return protocol != nullptr ? protocol->machine : "";
  return origin.kind == TraceKind::mpi_calls ? "rma"
         : origin.facts.contains(cuda_fact)  ? "gpu"
                                             : "cpu";
}

// A path below this folder is the shorter for being relative. No word of it may look like a flag.
std::string as_operand(const std::filesystem::path& path) {
  std::error_code unknown;
  const auto relative = path.lexically_relative(std::filesystem::current_path(unknown)).string();
  const auto text = relative.empty() || relative.starts_with("..") ? path.string() : relative;
  return text.starts_with('-') ? "./" + text : text;
}

}  // namespace

// A trace whose facts make no sense still gets its report.
std::string repair_words(const Result& result) try {
  if (!result.trace || !could_be_repaired(result)) return "";
  const Origin& origin = *result.trace->origin;
  const auto fact = [&](const char* name) {
    return origin.facts.contains(name) ? origin.facts.at(name) : "";
  };
  const auto* protocol =
      origin.kind == TraceKind::protocol ? find_protocol(origin.protocol) : nullptr;
  const auto file = fact(origin.kind == TraceKind::protocol ? source_fact : program_fact);
  Words words{as_operand(file.empty() ? origin.protocol : file)};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  if (origin.machine != "sc" && origin.machine != usual_machine(origin, protocol))
    add("--machine", origin.machine);
  add("--flags", fact(flags_fact));
  add("--actors", fact(ranks_fact));
  if (origin.kind == TraceKind::program) add("--spec", origin.spec);
  std::istringstream ignored{fact(ignored_races_fact)};
  for (std::string line; std::getline(ignored, line);) add("--ignore-race", line);
  add_settings(words, origin, protocol);
  const Scenario& scenario = result.trace->scenario;
  if (origin.kind == TraceKind::protocol && file.empty() &&
      (scenario.actors.size() >
           std::max<std::size_t>(actors_of_a_small_scenario,
                                 protocol != nullptr ? protocol->min_actors : 0) ||
       scenario.longest() > operations_of_a_small_scenario)) {
    add("--scenario", result.saved.empty() ? result.file : result.saved);
  }
  if (const auto arguments = native::split_words(fact(arguments_fact)); !arguments.empty()) {
    words.emplace_back("--");
    words.insert(words.end(), arguments.begin(), arguments.end());
  }
  return shell_line(words);
} catch (const Error&) {
  return "";
}

}  // namespace heddle
