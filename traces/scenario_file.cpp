#include "traces/scenario_file.hpp"

#include <algorithm>

#include "base/compression.hpp"
#include "base/json_writer.hpp"
#include "core/json_parser.hpp"
#include "core/json_record.hpp"
#include "traces/reader.hpp"

namespace heddle {
namespace {

constexpr std::size_t max_names = 1024;

// A misspelt field would silently change what is tested.
void allow_only(Value object, const std::vector<std::string>& fields) {
  for (std::size_t i = 0; i < object.items().size(); i += 2) {
    const auto name = object[i].text();
    const auto same = [&](const std::string& known) { return equal_ignoring_case(known, name); };
    if (std::ranges::none_of(fields, same)) throw Error{unknown_name("field", name, fields)};
  }
}

Invocation parse_call(Value json, std::vector<std::string>& names) {
  const Record record{"an operation", json};
  allow_only(json, {"op", "arg"});
  const auto known = std::ranges::find(names, record.text("op"));
  Invocation call{static_cast<std::uint32_t>(known - names.begin())};
  if (known == names.end()) names.emplace_back(record.text("op"));
  if (names.size() > max_names) throw Error{"a scenario has over 1,024 kinds of operation"};

  const Value arg = record["arg"];
  if (arg.is_absent() || arg.is_null()) return call;
  const auto arguments = arg.type() == Value::Type::array ? arg.items() : std::span{&arg, 1};
  if (arguments.size() > call.arguments.size()) reject_field("arg", "up to three integers", arg);
  for (const Value one : arguments) {
    call.arguments.at(call.arity++) = as_integer<std::int64_t>("arg", one);
  }
  return call;
}

bool is_trace(std::string_view bytes) {
  return is_compressed(bytes) || bytes.substr(0, 32).find("\"heddle\"") != std::string_view::npos;
}

}  // namespace

std::string format_scenario(const Scenario& scenario, const std::vector<std::string>& names) {
  const auto call_json = [&](const Invocation& call) {
    JsonObject json;
    json.add("op", names[call.method]);
    const auto digits = [](std::int64_t argument) { return std::to_string(argument); };
    if (call.arity == 1) json.add("arg", call.arguments.front());
    if (call.arity > 1) {
      json.raw("arg", json_array(std::span{call.arguments}.first(call.arity), digits));
    }
    return json.text();
  };
  const auto script_json = [&](const Script& script) { return json_array(script, call_json); };
  return JsonObject{}
      .raw("before", script_json(scenario.before))
      .raw("actors", json_array(scenario.actors, script_json))
      .raw("after", script_json(scenario.after))
      .text();
}

Scenario parse_scenario(Value json, std::vector<std::string>& names) {
  const Record record{"scenario", json};
  allow_only(json, {"before", "actors", "after"});
  const auto parse_script = [&](const std::string& place, std::span<const Value> calls) {
    Script script;
    try {
      for (const Value call : calls) script.push_back(parse_call(call, names));
    } catch (const Error& error) {
      throw Error{fmt::format("{}[{}]: {}", place, script.size(), error.what())};
    }
    return script;
  };
  Scenario scenario{.before = parse_script("before", record.array("before"))};
  for (const Value script : record.array("actors")) {
    if (script.type() != Value::Type::array) {
      reject_field("actors", "an array with an array of operations for each", record["actors"]);
    }
    scenario.actors.push_back(
        parse_script(fmt::format("actors[{}]", scenario.actors.size()), script.items()));
  }
  scenario.after = parse_script("after", record.array("after"));
  return scenario;
}

NamedScenario parse_scenario_file(std::string bytes) {
  if (is_trace(bytes)) {
    Trace trace = parse_trace(std::move(bytes));
    return {std::move(trace.scenario), std::move(trace.names)};
  }
  ValuePool pool;
  JsonParser parser{pool};
  Input input{std::move(bytes)};
  const auto text = input.rest();
  try {
    parser.fields(text);
  } catch (const Error& error) {
    throw Error{fmt::format("line {} or later: {}", parser.line_reached(), error.what())};
  }
  NamedScenario read;
  read.scenario = parse_scenario(parser.object(), read.names);
  return read;
}

}  // namespace heddle
