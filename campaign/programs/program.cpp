#include "campaign/programs/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <sstream>

#include "base/descriptor.hpp"
#include "base/host.hpp"
#include "base/process.hpp"
#include "base/scratch_folder.hpp"
#include "base/text.hpp"
#include "campaign/criteria.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/mpi_rounds.hpp"
#include "campaign/programs/task.hpp"
#include "campaign/runners.hpp"
#include "campaign/tally.hpp"
#include "core/operation_order.hpp"
#include "core/settings.hpp"
#include "frontends/native/compiler.hpp"
#include "frontends/native/hooks/interface.hpp"
#include "frontends/threads/parameters.hpp"

namespace heddle::programs {
namespace {

namespace fs = std::filesystem;

std::string fact_of(const Origin& origin, const char* name) {
  return origin.facts.contains(name) ? origin.facts.at(name) : "";
}

void refuse_what_is_for_protocols(const RunRequest& request, bool with_mpi) {
  if (with_mpi && (request.size.operations || request.scenario || !request.spec.empty() ||
                   request.shard.count > 1 || request.has_debugger)) {
    throw Error{"a program that uses MPI takes no --ops, --scenario, --spec, --shard or --gdb"};
  }
  if ((request.size.actors && !with_mpi) || request.size.operations || request.scenario) {
    throw Error{"a program starts its own threads, so it takes no --actors, --ops or --scenario"};
  }
  if (request.steps || request.passes_kept > 0) throw Error{"a program takes no --steps or --keep"};
}

// `presets` are those of a trace.
Origin origin_for(const fs::path& file, Origin origin, const Settings& presets,
                  const RunRequest& request) {
  const bool with_mpi = origin.facts.contains(ranks_fact);
  refuse_what_is_for_protocols(request, with_mpi);
  auto parameters =
      with_mpi ? mpi_parameters(!origin.backend.empty())
               : program_parameters(!origin.backend.empty(), origin.facts.contains(cuda_fact));
  if (!request.spec.empty()) {
    const KnownSpec known = spec_named(request.spec);
    origin.spec = known.spec.name;
    std::ranges::copy(known.spec.parameters, std::back_inserter(parameters));
    parameters = with_order_parameter(std::move(parameters));
  }
  origin.kind = with_mpi ? TraceKind::mpi_calls : TraceKind::program;
  origin.protocol = file.filename();
  origin.settings = resolve(parameters, presets, request.settings);
  origin.seed = request.seed_or_new();
  origin.emulated = origin.backend.empty();
  origin.facts.merge(facts_of(request));
  origin.facts.merge(build_facts());
  Overrides::apply(request.overrides, origin);
  origin.facts[program_fact] = fs::absolute(file).lexically_normal();
  return origin;
}

Origin on_a_machine(const std::string& name) {
  for (const char* known : {"cpu", "sc"}) {
    if (equal_ignoring_case(name, known)) return {.machine = known};
  }
  throw Error{
      fmt::format("a program with threads runs on machine cpu or sc, not '{}'", abridged(name))};
}

Origin on_a_gpu_machine(const std::string& name) {
  for (const char* known : {"gpu", "gpu-lockstep", "sc"}) {
    if (equal_ignoring_case(name, known)) return {.machine = known, .facts = {{cuda_fact, "yes"}}};
  }
  throw Error{fmt::format("a CUDA program runs on machine gpu, gpu-lockstep or sc, not '{}'",
                          abridged(name))};
}

Origin on_the_model(bool with_cuda, const std::optional<std::string>& machine) {
  return with_cuda ? on_a_gpu_machine(machine.value_or("gpu"))
                   : on_a_machine(machine.value_or("cpu"));
}

Origin on_ranks(const RunRequest& request) {
  constexpr std::uint32_t usual_ranks = 2;
  return {.route = Route::native,
          .facts = {{ranks_fact, std::to_string(request.size.actors.value_or(usual_ranks))}}};
}

Origin on_the_stand_in(const RunRequest& request) {
  if (!equal_ignoring_case(request.machine.value_or("rma"), "rma")) {
    throw Error{fmt::format("a program that uses MPI runs on machine rma, not '{}'",
                            abridged(*request.machine))};
  }
  Origin origin = on_ranks(request);
  origin.machine = "rma";
  return origin;
}

Origin on_real_ranks(const RunRequest& request) {
  if (request.machine || !equal_ignoring_case(request.backend.value_or("mpi"), "mpi"))
    throw Error{"a program that uses MPI is stressed on backend mpi, with no --machine"};
  Origin origin = on_ranks(request);
  origin.backend = watch_backend;
  return origin;
}

// A source may have its calls of MPI in a header, so the machine or the backend can say it too.
bool is_for_mpi(const fs::path& file, const RunRequest& request) {
  if (!fs::is_regular_file(file)) throw system_error("cannot open " + file.string(), ENOENT);
  if (native::uses_cuda(file)) return false;
  return native::uses_mpi(file) || (native::is_source(file) && request.size.actors &&
                                    (equal_ignoring_case(request.machine.value_or(""), "rma") ||
                                     equal_ignoring_case(request.backend.value_or(""), "mpi")));
}

Origin on_real_hardware(bool with_cuda, const RunRequest& request) {
  const char* backend = with_cuda ? "cuda" : "threads";
  if (request.machine || !equal_ignoring_case(request.backend.value_or(backend), backend)) {
    throw Error{fmt::format("this program is stressed on backend {}, with no --machine", backend)};
  }
  return {.backend = backend, .facts = with_cuda ? Facts{{cuda_fact, "yes"}} : Facts{}};
}

// A worker keeps to its own time, unless the program has left a lock of libc's held.
Seconds most_time_for(const RunRequest& request, const Origin& origin) {
  constexpr Seconds spare{60};
  constexpr int hangs = 12;
  if (request.runs && !request.time) return Seconds::max();
  const std::chrono::milliseconds hang{origin.settings.integer("hang-ms")};
  return request.time.value_or(usual_program_time) + request.shrink_time.value_or(Seconds{}) +
         hangs * hang + spare;
}

// The real MPI only lends its handles and datatypes, so it needs no daemon and no network.
Facts environment_of_a_lone_rank(const fs::path& folder) {
  return {{"OMPI_MCA_ess_singleton_isolated", "1"},
          {"OMPI_MCA_pml", "ob1"},
          {"OMPI_MCA_btl", "self"},
          {"OMPI_MCA_osc", "sm"},
          {"OMPI_MCA_orte_tmpdir_base", folder},
          {"GFORTRAN_UNBUFFERED_PRECONNECTED", "y"}};
}

// It finds this heddle's hooks, wherever those were that it was linked with.
Ending run_worker(const fs::path& executable, const Origin& origin, const RunRequest& request,
                  const fs::path& folder, const Deadline& deadline) {
  const bool with_mpi = origin.facts.contains(ranks_fact);
  if (with_mpi && !installed_library("libheddle-mpi-worker.so"))
    throw Unavailable{"this heddle was built without MPI, or not for x86-64"};
  const fs::path library =
      native::shipped(with_mpi ? "libheddle-mpi-worker.so" : "libheddle-worker.so");
  const char* search_path = std::getenv("LD_LIBRARY_PATH");
  Process::Options options{
      .environment = {{native::engine_variable, library},
                      {folder_variable, folder},
                      {"LD_BIND_NOW", "1"},
                      {"LD_LIBRARY_PATH",
                       library.parent_path().string() +
                           (search_path != nullptr ? fmt::format(":{}", search_path) : "")}}};
  if (with_mpi) options.environment.merge(environment_of_a_lone_rank(folder));
  std::vector<std::string> command{executable};
  std::ranges::copy(request.arguments, std::back_inserter(command));
  if (request.has_debugger) {
    command.insert(command.begin(), {"gdb", "--quiet", "--args"});
    Process debugger{command, options};
    debugger.await({});
    return debugger.stop();
  }
  const Descriptor nothing{"/dev/null", O_RDONLY};
  const Descriptor log{folder / "log", O_WRONLY | O_CREAT};
  options.input = nothing.number();
  options.output = options.errors = log.number();
  Process worker{command, options};
  std::uint64_t runs = 0;
  worker.await(deadline, [&] {
    Process::sleep_briefly();
    if (request.progress) request.progress({runs = std::max(runs, load_progress(folder))});
  });
  return worker.stop();
}

Result without_an_answer(Ending ending, const RunRequest& request, const fs::path& folder) {
  if (request.stop.requested() || request.has_debugger) throw Interrupted{};
  if (const auto said = read_file(folder / "log"); ending.signal == 0 && !said.empty()) {
    throw Error{fmt::format("the program did not start:\n{}", abridged(said, 2000))};
  }
  const bool is_crash = std::ranges::count(crash_signals, ending.signal) > 0;
  return {.finding = {.verdict = Verdict::inconclusive,
                      .message = fmt::format(
                          "The program's process {} before it had a result.{}", ending.describe(),
                          is_crash ? " The program may have corrupted heddle's memory, from code "
                                     "that was not instrumented."
                                   : "")}};
}

Result run(const fs::path& file, const Trace& start, const RunRequest& request, bool saves) {
  const ScratchFolder folder{fs::temp_directory_path(), "heddle-"};
  const auto out = saves ? writable_out(request) : "";
  const auto executable = executable_of(file, *start.origin, request, folder.path);
  const Stopwatch stopwatch;
  save_task({start, request}, folder.path);
  const Deadline deadline{most_time_for(request, *start.origin), request.stop};
  const Ending ending = run_worker(executable, *start.origin, request, folder.path, deadline);
  auto answer = load_answer(folder.path, request.overrides.get());
  if (!answer && !request.has_debugger && deadline.left() <= Seconds{}) {
    answer = {.finding = {.verdict = Verdict::inconclusive,
                          .message = "The program's process had no result long after its time "
                                     "had ended (--time), and was stopped."}};
  }
  Result result = answer ? *std::move(answer) : without_an_answer(ending, request, folder.path);
  result.origin = start.origin;
  result.seconds = stopwatch.elapsed().count();
  if (result.shard)
    result.shard = {request.shard.index + 1, request.shard.count, result.shard->cut};
  if (!result.trace) return result;

  Trace trace = *std::exchange(result.trace, std::nullopt);
  result.finding = Checker{criteria_for(trace, {.memory = request.memory})}.check(trace);
  if (!result.finding.holds()) result.coverage.reset();
  result.operations = trace.operations.size();
  result.actors = trace.ranks.size();
  for (const Operation& one : trace.operations)
    result.actors = std::max<std::uint64_t>(*result.actors, number(one.actor) + 1);
  save_evidence(result, trace, out);
  result.set_evidence(std::move(trace));
  return result;
}

bool is_harmless(const std::string& flag) {
  constexpr std::array shapes{"-[DUIOLlg]*", "-std=*",   "-m[!l]*", "-W[!alp]*",
                              "-Wall",       "-pthread", "[!-@]*"};
  const auto has_it = [&](const char* shape) { return fnmatch(shape, flag.c_str(), 0) == 0; };
  return std::ranges::any_of(shapes, has_it) && flag == shell_quote(flag);
}

}  // namespace

fs::path executable_of(const fs::path& file, const Origin& origin, const RunRequest& request,
                       const fs::path& folder) {
  if (!request.executable.empty()) return request.executable;
  if (!fs::is_regular_file(file)) throw system_error("cannot open " + file.string(), ENOENT);
  if (!native::is_source(file)) {
    if (request.flags)
      throw Error{fmt::format("{} is compiled already, so it takes no --flags", file.string())};
    native::require_hooks(file);
    return fs::absolute(file);
  }
  if (request.progress) request.progress({.stage = "compiling"});
  auto executable = folder / "bin" / file.stem();
  fs::create_directory(executable.parent_path());
  native::compile(file, native::split_words(request.flags.value_or("")),
                  origin.facts.contains(ranks_fact), executable, request.stop);
  return executable;
}

std::vector<Parameter> program_parameters(bool is_stress, bool with_cuda) {
  if (is_stress) return {{"hang-ms", "5000", "How long all threads may wait or spin."}};
  const auto machines = model::machines();
  auto all = model::parameters_of(*std::ranges::find(machines, "cpu", &model::MachineKind::name));
  std::ranges::copy(threads::parameters(), std::back_inserter(all));
  if (with_cuda) std::ranges::find(all, "max-steps", &Parameter::name)->fallback = "100000";
  return all;
}

Facts facts_of(const RunRequest& request) {
  Facts facts;
  if (request.flags) facts[flags_fact] = shell_line(native::split_words(*request.flags));
  if (!request.arguments.empty()) facts[arguments_fact] = shell_line(request.arguments);
  if (!request.ignored_races.empty())
    facts[ignored_races_fact] = fmt::format("{}", fmt::join(request.ignored_races, "\n"));
  for (const char* compiler : {"CC", "CXX", "CUDACXX", "MPICC", "MPICXX", "MPIFC"}) {
    if (const char* name = std::getenv(compiler)) facts[compiler] = name;
  }
  return facts;
}

RunRequest with_facts_of(const Trace& trace, RunRequest request) {
  const Origin& origin = *trace.origin;
  if (const auto flags = fact_of(origin, flags_fact); !request.flags && !flags.empty()) {
    std::istringstream words{flags};
    for (std::string word; words >> word;) {
      if (is_harmless(word)) continue;
      throw Error{fmt::format(
          "a compiler gets only plain flags from a trace. If you trust this one, give --flags {}",
          shell_quote(flags))};
    }
    request.flags = flags;
  }
  if (request.arguments.empty())
    request.arguments = native::split_words(fact_of(origin, arguments_fact));
  std::istringstream lines{fact_of(origin, ignored_races_fact)};
  for (std::string line; std::getline(lines, line);) request.ignored_races.push_back(line);
  return request;
}

Origin origin_to_explore(const fs::path& file, const RunRequest& request) {
  return origin_for(file,
                    is_for_mpi(file, request)
                        ? on_the_stand_in(request)
                        : on_the_model(native::uses_cuda(file), request.machine),
                    {}, request);
}

Result explore_program(const fs::path& file, const RunRequest& given) {
  RunRequest request = given;
  if (request.strategy) request.strategy = strategy_named(*request.strategy).name;
  Result result = run(file, empty_trace(origin_to_explore(file, request)), request, true);
  if (!result.finding.holds() || result.origin->kind == TraceKind::mpi_calls) return result;
  if (result.origin->settings.text(model::load_buffering_parameter().name) == "off" &&
      result.origin->machine != "sc") {
    result.notes.emplace_back("Hardware may buffer loads, and load-buffering=off left that out.");
  }
  if (result.shard) {
    result.notes.push_back(
        fmt::format("This is shard {} of {}. The program holds only if all of them do.",
                    result.shard->number, result.shard->count));
  }
  return result;
}

Result stress_program(const fs::path& file, const RunRequest& request) {
  if (is_for_mpi(file, request)) {
    const Origin origin = origin_for(file, on_real_ranks(request), {}, request);
    const ScratchFolder folder{fs::absolute(writable_out(request)), "build-"};
    return stress_ranks(executable_of(file, origin, request, folder.path), origin, request);
  }
  return run(file,
             empty_trace(
                 origin_for(file, on_real_hardware(native::uses_cuda(file), request), {}, request)),
             request, true);
}

Result replay_program(const Trace& trace, const RunRequest& given) {
  const Origin& own = *trace.origin;
  const fs::path file = fact_of(own, program_fact);
  RunRequest request = with_facts_of(trace, given);
  request.spec = own.spec;
  if (own.kind == TraceKind::mpi_calls) {
    request.size.actors = parse_integer<std::uint32_t>(fact_of(own, ranks_fact));
    if (request.backend || (!own.backend.empty() && !request.machine))
      return stress_program(file, request);
    if (!own.backend.empty()) return explore_program(file, request);
    Origin origin = origin_for(file, on_the_stand_in(request), own.settings, request);
    origin.facts.insert(own.facts.begin(), own.facts.end());
    Trace recorded = trace;
    recorded.origin = std::make_shared<const Origin>(std::move(origin));
    return run(file, recorded, request, false);
  }
  const bool is_exact = !request.backend && own.backend.empty() &&
                        equal_ignoring_case(request.machine.value_or(own.machine), own.machine);
  if (request.has_debugger && !is_exact)
    throw Error{"--gdb needs a trace of `explore`, on its own machine"};
  const bool with_cuda = own.facts.contains(cuda_fact);
  Origin origin = request.backend ? on_real_hardware(with_cuda, request)
                                  : on_the_model(with_cuda, request.machine || own.machine.empty()
                                                                ? request.machine
                                                                : own.machine);
  Settings presets = own.settings;
  if (!is_exact) presets.set("hang-ms", request.backend ? "5000" : "2000");
  origin = origin_for(file, std::move(origin), presets, request);
  if (!is_exact) return run(file, empty_trace(std::move(origin)), request, true);
  origin.facts.insert(own.facts.begin(), own.facts.end());
  Trace recorded = trace;
  recorded.origin = std::make_shared<const Origin>(std::move(origin));
  return run(file, recorded, request, false);
}

}  // namespace heddle::programs
