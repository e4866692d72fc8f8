#include <fmt/format.h>

#include <algorithm>

#include "base/json_writer.hpp"
#include "campaign/criteria.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "cli/command.hpp"
#include "core/names.hpp"
#include "core/operation_order.hpp"
#include "model/engine/engine.hpp"
#include "runtime/registry.hpp"

namespace heddle::cli {
namespace {

using detail::Definition;

std::string json_of(const Definition& protocol) {
  JsonObject expected;
  for (const auto& [runner, verdict] : protocol.expected) expected.add(runner, name_of(verdict));
  return JsonObject{}
      .add("protocol", protocol.name)
      .add("summary", protocol.summary)
      .raw("spec", protocol.spec_name.empty() ? "null" : json_quote(protocol.spec_name))
      .raw("machines", json_array(machines_for(protocol), json_quote))
      .raw("backends", json_array(backends_for(protocol), json_quote))
      .add("expected", expected)
      .text();
}

std::string row(std::string_view name, std::string_view text) {
  return printable(fmt::format("  {:29} {}\n", name, text));
}

std::string rows_of(const std::vector<Parameter>& parameters, const Settings& presets = {}) {
  std::string text;
  for (const auto& [name, fallback, summary, choices] : parameters) {
    const auto& value = presets.entries().contains(name) ? presets.text(name) : fallback;
    text += row(fmt::format("  --set {}={}", name, shell_quote(value)),
                choices.empty() ? summary : fmt::format("{} ({})", summary, listed(choices, "or")));
  }
  return text;
}

std::string details_of(const Definition& protocol) {
  auto text = printable(fmt::format("{}: {}\n", protocol.name, protocol.summary));
  text += row("operations", listed(names_of(protocol.methods), "and"));
  text += row("spec", protocol.spec_name.empty() ? "none" : protocol.spec_name);
  text += rows_of(parameters_of(protocol), protocol.presets);
  for (const Property& property : protocol.properties) {
    text += row(property.mode == Property::Mode::always ? "always" : "sometimes", property.name);
  }
  const auto expectation = [&](const std::string& runner, const std::string& usual) {
    const auto found = protocol.expected.find(runner);
    return fmt::format("{}{}",
                       found == protocol.expected.end()
                           ? "no expectation"
                           : fmt::format("expects {}", name_of(found->second)),
                       runner == usual ? " (default)" : "");
  };
  for (const auto& name : machines_for(protocol)) {
    text += row("machine " + name, expectation(name, protocol.machine));
    text += rows_of(model::parameters_of(machine_for(protocol, name)), protocol.presets);
  }
  for (const auto& name : backends_for(protocol)) {
    text += row("backend " + name, expectation(name, protocol.backend));
    text += rows_of(backend_named(name).parameters, protocol.presets);
  }
  return text;
}

template <class Entry>
std::string section(const char* heading, const std::vector<Entry>& table) {
  auto text = fmt::format("\n{}\n", heading);
  for (const Entry& entry : table)
    text += row(entry.name, entry.summary) + rows_of(entry.parameters);
  return text;
}

std::string all_but_protocols() {
  std::string text = "\nSpecs\n";
  for (const auto& known : known_specs()) {
    text += row(known.spec.name, listed(names_of(known.spec.signatures), "and"));
    text += rows_of(known.spec.parameters);
  }
  return text + row("every spec", "") + rows_of(with_order_parameter({})) +
         section("Machines", model::machines()) + row("every machine", "") +
         rows_of(model::engine_parameters()) + section("Strategies", model::strategies()) +
         section("Backends", backends()) + "\n`list PROTOCOL` shows all parameters of one.\n";
}

void run_list(const Arguments& arguments, Output& output) {
  for (const auto& name : arguments.operands) {
    const auto& protocol = protocol_named(name);
    output.print(json_of(protocol), details_of(protocol));
  }
  if (!arguments.operands.empty()) return;
  output.print("", "Protocols\n");
  for (const auto* protocol : protocols()) {
    output.print(json_of(*protocol), row(protocol->name, protocol->summary));
  }
  output.print("", all_but_protocols());
}

}  // namespace

Command list_command() {
  return {"list", "Show the protocols, specs, machines and backends", "[PROTOCOL...]", {}, run_list,
          false};
}

}  // namespace heddle::cli
