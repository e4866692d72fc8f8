#include "campaign/programs/protocol_source.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/host.hpp"
#include "base/process.hpp"
#include "base/scratch_folder.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "campaign/tally.hpp"
#include "frontends/native/compiler.hpp"
#include "frontends/threads/parameters.hpp"
#include "runtime/registry.hpp"
#ifdef HEDDLE_RUNS_PROGRAMS
#include "frontends/threads/protocol.hpp"
#endif

namespace heddle::programs {
namespace {

// Open MPI passes a variable with this prefix on to other hosts. Other launchers pass on all.
constexpr const char* library_variable = "OMPI_HEDDLE_PROTOCOLS";

constexpr const char* name_variable = "HEDDLE_CALLED_AS";

bool is_loaded(const detail::Definition& protocol) {
  return std::ranges::count(loaded_protocols(), protocol.name) > 0;
}

#ifdef HEDDLE_RUNS_PROGRAMS
threads::Runtime& runtime_for(const Origin& origin) {
  static auto* const runtime = [&] {
    native::Hooks* hooks = native::find_hooks();
    if (hooks == nullptr) throw Error{"heddle's hooks were not preloaded"};
    auto modules = native::loaded_modules();
    modules.erase(modules.begin(),
                  std::ranges::find(modules, std::getenv(library_variable), &native::Module::path));
    return new threads::Runtime{*hooks, {std::move(modules), *hooks}, origin, false};
  }();
  return *runtime;
}
#endif

}  // namespace

// Workers on other hosts must find the library, so it lies in the folder for traces.
Verdict run_again_with(const std::filesystem::path& source, const RunRequest& request) {
  if (!native::is_source(source) || !native::registers_protocols(source)) {
    throw Error{source.string() + " is no source that registers protocols"};
  }
  const ScratchFolder folder{request.out_folder(), "library-"};
  const auto library = folder.path / "protocols.so";
  const auto hooks = native::shipped("libheddle-hooks.so");
  auto flags = native::split_words(request.flags.value_or(""));
  flags.insert(flags.begin(), {"-O1", "-shared", "-fPIC", "-Wl,-Bsymbolic"});
  if (request.progress) request.progress({.stage = "compiling"});
  native::compile(source, flags, false, library, request.stop);

  std::vector<std::string> command{own_binary()};
  std::ranges::copy(request.command, std::back_inserter(command));
  const char* search_path = std::getenv("LD_LIBRARY_PATH");
  Process again{
      command,
      {.environment = {{library_variable, library},
                       {name_variable, program_invocation_name},
                       {"LD_PRELOAD", hooks.filename()},
                       {"LD_LIBRARY_PATH",
                        hooks.parent_path().string() +
                            (search_path != nullptr ? fmt::format(":{}", search_path) : "")}},
       .time_to_stop = Seconds{40}}};
  again.await({Seconds::max(), request.stop});
  const Ending ending = again.stop();
  if (ending.signal != 0 || ending.status > static_cast<int>(Verdict::unavailable)) {
    throw Error{"the process that ran its protocols " + ending.describe()};
  }
  return static_cast<Verdict>(ending.status);
}

std::string own_name() {
  const char* name = std::getenv(name_variable);
  return name != nullptr ? name : program_invocation_name;
}

const std::vector<std::string>& loaded_protocols() {
  static const auto names = [] {
    const char* library = std::getenv(library_variable);
    if (library == nullptr) return std::vector<std::string>{};
    unsetenv("LD_PRELOAD");
    auto added = protocols_added_by([&] {
      if (dlopen(library, RTLD_NOW) == nullptr)
        throw Error{fmt::format("cannot load its protocols: {}", dlerror())};
    });
    if (added.empty()) {
      throw Error{
          "the source registers no protocol. To add a property to one that it does not register, "
          "build it into a binary with heddle_add_protocols"};
    }
    return added;
  }();
  return names;
}

std::vector<Parameter> parameters_for_existing_code(const detail::Definition& protocol) {
  return is_loaded(protocol) && protocol.route == Route::direct ? threads::parameters()
                                                                : std::vector<Parameter>{};
}

Explorable::Explorable(const Subject& subject, [[maybe_unused]] const std::string& machine,
                       [[maybe_unused]] const Trace* recorded)
    : program_{subject.with_origin(*subject.origin())}, holds_objects_{subject.holds_objects()} {
  const auto& protocol = subject.protocol();
  if (!holds_objects_) return;
  if (!is_loaded(protocol) || protocol.route != Route::direct) {
    if (protocol.destroy == nullptr) return;
    throw Error{
        fmt::format("{} cannot be copied, so it holds code that a machine sees only if it is "
                    "instrumented, and in shared memory. Give its source to `heddle explore`",
                    protocol.name)};
  }
#ifdef HEDDLE_RUNS_PROGRAMS
  if (machine != "cpu")
    throw Error{protocol.name + " holds existing code, which runs only on machine cpu"};
  Origin origin = *subject.origin();
  if (recorded != nullptr)
    origin.facts.insert(recorded->origin->facts.begin(), recorded->origin->facts.end());
  threads::Runtime& runtime = runtime_for(origin);
  runtime.use(origin.overrides);
  runtime.describe(recorded != nullptr, nullptr);
  program_ =
      threads::program_of(runtime, subject, recorded != nullptr ? recorded->layout.get() : nullptr);
#endif
}

void Explorable::complete(Result& result, [[maybe_unused]] const Campaign& campaign) const {
  if (!holds_objects_) return;
  if (!is_native() && result.finding.violated()) {
    result.finding = {
        .verdict = Verdict::inconclusive,
        .message =
            "An execution failed, but the protocol points to memory of its own, which "
            "heddle can neither see nor reset here. Give its source to `heddle explore`."};
    result.trace.reset();
  } else if (!is_native()) {
    result.notes.emplace_back(
        "The protocol points to memory of its own, whose accesses were not seen.");
  }
#ifdef HEDDLE_RUNS_PROGRAMS
  if (!is_native()) return;
  threads::Runtime& runtime = runtime_for(*program_->origin());
  if (!result.trace) {
    std::ranges::copy(runtime.notes(), std::back_inserter(result.notes));
    if (runtime.has_left_something_out() && result.coverage == Coverage::exhaustive)
      result.coverage = Coverage::bounded;
    return;
  }
  Origin origin = *program_->origin();
  origin.facts.merge(runtime.learned());
  runtime.describe(true, nullptr);
  Checker checker{campaign.criteria};
  const Trace first = *result.trace;
  model::open_replay(*program_->with_origin(std::move(origin)),
                     machine_for(campaign.protocol, "cpu"), first)
      ->run({{&first.scenario, 1}}, [&](Trace named) {
        named.memory.clear();
        if (checker.decide(named).is_like(result.finding))
          present(result, std::move(named), checker, campaign);
        return Flow::stop;
      });
#endif
}

}  // namespace heddle::programs
