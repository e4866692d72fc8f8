// `weaken` and `repair` explore a protocol or a program just as `explore` does, many times.
#include "campaign/advice/advise.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/scratch_folder.hpp"
#include "base/text.hpp"
#include "campaign/criteria.hpp"
#include "campaign/prepare.hpp"
#include "campaign/programs/program.hpp"
#include "campaign/runners.hpp"
#include "core/operation_order.hpp"
#include "frontends/native/hooks/interface.hpp"
#include "runtime/conditions.hpp"
#include "runtime/registry.hpp"

namespace heddle {
namespace {

using advice::Code;

// On a model that is stronger than the hardware, advice would be wrong.
void require_a_weak_model(const std::string& machine, const RunRequest& request) {
  if (machine == "sc")
    throw Error{"machine sc needs no order, fence or flush, so it can give no advice on them"};
  const auto& given = request.settings.entries();
  const auto buffering = given.find(model::load_buffering_parameter().name);
  if (buffering != given.end() && equal_ignoring_case(buffering->second, "off"))
    throw Error{"advice needs load-buffering=on, since hardware may buffer loads"};
}

}  // namespace

Result advise_on_protocol(Goal goal, const std::string& name, const RunRequest& given) {
  const auto& protocol = protocol_named(name);
  const auto machine = machine_for(protocol, given.machine.value_or(protocol.machine));
  require_a_weak_model(machine.name, given);
  RunRequest request = given;
  request.machine = machine.name;
  request.out = writable_out(request);
  if (machine.is_weak) request.settings.set(model::load_buffering_parameter().name, "on");

  Code code{Code::Kind::protocol, [&](const RunRequest& trial) {
              Result result;
              explore_protocol(name, trial, [&](Result only) { result = std::move(only); });
              return result;
            }};
  if (!protocol.spec_name.empty()) code.claims.push_back({protocol.spec_name, true});
  for (const Property& one : protocol.properties) {
    one.mode == Property::Mode::always ? code.claims.push_back({one.name})
                                       : code.sometimes.push_back(one.name);
  }
  code.leave_out = [](RunRequest& trial, const Advice::Claim& claim) {
    trial.unchecked.push_back(claim.name);
  };
  const Subject subject =
      subject_for(protocol, {.machine = machine.name}, model::parameters_of(machine), request);
  const auto most_actors = static_cast<std::uint32_t>(std::min<std::uint64_t>(
      conditions_of(protocol, subject.settings()).most_actors(), protocol.max_actors));
  code.larger_than = [&](Size size) {
    const auto actors = size.actors.value_or(protocol.min_actors);
    return std::vector<Size>{
        {actors + protocol.group <= most_actors ? actors + protocol.group : actors,
         size.operations.value_or(1) + 1}};
  };
  return advice::advise(goal, code, request);
}

Result advise_on_program(Goal goal, const std::filesystem::path& file, const RunRequest& given) {
  const Origin origin = programs::origin_to_explore(file, given);
  require_a_weak_model(origin.machine, given);
  const ScratchFolder folder{std::filesystem::temp_directory_path(), "heddle-"};
  RunRequest request = given;
  request.out = writable_out(request);
  request.executable = programs::executable_of(file, origin, request, folder.path);

  Code code{origin.kind == TraceKind::mpi_calls ? Code::Kind::mpi_program : Code::Kind::program,
            [&](const RunRequest& trial) { return programs::explore_program(file, trial); }};
  if (!origin.spec.empty()) code.claims.push_back({origin.spec, true});
  code.leave_out = [](RunRequest& trial, const Advice::Claim& claim) {
    trial = narrowed(trial, {}, with_order_parameter(spec_named(claim.name).spec.parameters));
    trial.spec.clear();
  };
  code.larger_than = [](Size size) {
    const auto ranks = size.actors.value_or(1);
    std::vector<Size> sizes{{ranks + 1}, {std::max(2 * ranks, ranks + 2)}};
    std::erase_if(sizes, [](Size one) { return one.actors >= native::most_threads; });
    return sizes;
  };
  return advice::advise(goal, code, request);
}

}  // namespace heddle
