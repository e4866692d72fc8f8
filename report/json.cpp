#include "report/json.hpp"

#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "core/names.hpp"
#include "report/advice.hpp"

namespace heddle {
namespace {

void add_origin(JsonObject& json, const Origin& origin) {
  json.add_if_any("protocol", origin.protocol).add_if_any("machine", origin.machine);
  json.add_if_any("backend", origin.backend);
  if (origin.protocol.empty()) return;
  json.add("emulated", origin.emulated).add("seed", std::to_string(origin.seed));
}

}  // namespace

std::string result_json(const Result& result) {
  const Finding& finding = result.finding;
  JsonObject json;
  json.add("verdict", name_of(finding.verdict));
  if (finding.violated()) json.add("kind", name_of(finding.kind));
  if (result.coverage) json.add("coverage", name_of(*result.coverage));
  json.add_if_any("message", finding.message).add_if_any("property", finding.property);
  for (const Detail& detail : finding.details) {
    std::visit([&](const auto& value) { json.add(detail.name, value); }, detail.value);
  }
  json.add_if_any("file", result.file);
  if (result.origin) add_origin(json, *result.origin);
  if (result.expected) {
    json.add("expected", name_of(*result.expected)).add("as_expected", result.as_expected());
  }
  if (finding.violated()) json.add("signature", result.signature());
  json.add("actors", result.actors).add("operations", result.operations);
  json.add("rounds", result.rounds).add("executions", result.executions);
  json.add("blocked", result.blocked).add("states", result.states);
  if (result.explored) json.raw("explored", fmt::format("{:.2g}", *result.explored));
  if (const auto& orders = result.orders) {
    json.add("orders",
             JsonObject{}.add("distinct", orders->distinct).add("growing", orders->is_growing));
  }
  if (const auto& shard = result.shard) {
    JsonObject own;
    json.add("shard",
             own.add("number", shard->number).add("count", shard->count).add("cut", shard->cut));
  }
  json.add("failures", result.failures).add("shrunk_from", result.shrunk_from);
  if (!result.exhausted.empty()) json.raw("exhausted", json_array(result.exhausted, json_quote));
  if (!result.sometimes.empty()) {
    JsonObject counts;
    for (const auto& [name, count] : result.sometimes) counts.add(name, count);
    json.add("sometimes", counts);
  }
  json.add_if_any("trace", result.saved);
  if (finding.violated() && result.trace) {
    const auto id = [&](std::uint32_t index) { return result.trace->operations[index].id.json(); };
    json.raw("witness", json_array(finding.witness, id));
  }
  if (result.advice) add_advice(json, *result.advice);
  if (!result.notes.empty()) json.raw("notes", json_array(result.notes, json_quote));
  return json.raw("seconds", fmt::format("{:.6f}", result.seconds)).text();
}

}  // namespace heddle
