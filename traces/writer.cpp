#include "traces/writer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "base/compression.hpp"
#include "base/file.hpp"
#include "base/json_writer.hpp"
#include "base/random.hpp"
#include "core/action.hpp"
#include "core/names.hpp"
#include "traces/scenario_file.hpp"

namespace heddle {
namespace {

constexpr std::size_t compress_above = std::size_t{1} << 20U;

std::string region_json(const detail::Region& region) {
  const auto field_json = [](const detail::Field& field) {
    return JsonObject{}
        .add("name", field.name)
        .add("offset", field.offset)
        .add("size", field.size)
        .add("format", name_of(field.format))
        .text();
  };
  return JsonObject{}
      .add("name", region.name)
      .add("native", region.native == 0 ? std::nullopt : std::optional{region.native})
      .add("stride", region.stride)
      .add("count", region.count)
      .add("shares", region.shares)
      .add("rank", number(region.first_rank))
      .add("indexed", region.indexed)
      .raw("fields", json_array(region.fields, field_json))
      .text();
}

std::string rank_host_json(const RankHost& rank) {
  return JsonObject{}
      .add("host", rank.host)
      .add("clock_offset", rank.clock_offset)
      .add("clock_uncertainty", rank.clock_uncertainty)
      .text();
}

JsonObject header_line(const Trace& trace) {
  const Origin& origin = *trace.origin;
  return JsonObject{}
      .add("heddle", trace_format_version)
      .add("protocol", origin.protocol)
      .add("route", name_of(origin.route))
      .add_if_any("spec", origin.spec)
      .raw("properties", json_array(origin.properties, json_quote))
      .add("settings", json_texts(origin.settings.entries()))
      .add("seed", std::to_string(origin.seed))
      .add("round_seed", std::to_string(trace.round_seed))
      .add_if_any("machine", origin.machine)
      .add_if_any("backend", origin.backend)
      .add("emulated", origin.emulated)
      .add("group", origin.group)
      .add("held_back", trace.is_held_back)
      .add("steps", trace.has_steps)
      .add("has_happens_before", trace.has_happens_before)
      .raw("scenario", format_scenario(trace.scenario, trace.names))
      .raw("layout", json_array(trace.layout->regions(), region_json))
      .add("facts", json_texts(origin.facts))
      .raw("ranks", json_array(trace.ranks, rank_host_json));
}

JsonObject operation_line(const Trace& trace, const Operation& operation) {
  JsonObject line;
  line.add("id", operation.id).add("actor", number(operation.actor));
  if (operation.seq != Operation::no_seq) line.add("seq", operation.seq);
  line.add("op", trace.names[operation.name]).add("key", operation.key);
  line.add("arg", operation.arg).add("result", operation.result);
  line.add("call", number(operation.called));
  if (!operation.pending()) line.add("return", number(operation.returned));
  return line;
}

void add_site(JsonObject& line, Site site) {
  if (site.line != 0) line.add("file", site.file).add("line", site.line);
}

JsonObject step_line(const Trace& trace, const Step& step) {
  JsonObject line;
  line.add("step", name_of(step.action)).add("of", trace.operations[step.operation].id);
  line.add("route", name_of(step.route)).add("started", number(step.started));
  if (step.ended != Time::never) line.add("ended", number(step.ended));
  line.add("rank", number(step.address.rank));
  if (step.size > 0) line.add("offset", step.address.offset).add("size", step.size);
  if (step.route == Route::direct) {
    line.add("order", name_of(step.order)).add("scope", name_of(step.scope));
  }
  if (step.is_signed) line.add("signed", true);
  if (step.is_float) line.add("float", true);
  if (step.is_speculative) line.add("speculative", true);
  if (step.queue != 0) line.add("queue", std::uint32_t{step.queue});
  if (step.action == Action::compare_swap || step.action == Action::shuffle)
    line.add("expected", step.expected);
  if (step.expected_high != 0) line.add("expected_high", step.expected_high);
  if (step.operand_high != 0) line.add("operand_high", step.operand_high);
  if (step.result_high != 0) line.add("found_high", step.result_high);
  if (step.operand != 0) line.add("operand", step.operand);
  if (step.result != 0) line.add("found", step.result);
  line.add("words", step.words);
  add_site(line, step.site);
  return line;
}

JsonObject mark_line(const Trace& trace, const Mark& mark) {
  return JsonObject{}
      .add("mark", mark.name)
      .add("of", trace.operations[mark.operation].id)
      .add("time", number(mark.time))
      .add("value", mark.value);
}

JsonObject fault_line(const Trace& trace, const Fault& fault) {
  const auto id = [&](std::uint32_t operation) { return trace.operations[operation].id.json(); };
  JsonObject line;
  line.add("fault", name_of(fault.type)).raw("of", json_array(fault.operations, id));
  line.add("time", number(fault.time)).add("message", fault.message);
  if (fault.type == Fault::Type::gave_up) {
    line.add("patience", fault.patience).add("since", number(fault.since));
  }
  if (fault.type == Fault::Type::livelock) line.add("since", number(fault.since));
  add_site(line, fault.site);
  return line.add_if_any("output", fault.output).add_if_any("stacks", fault.stacks);
}

std::string file_stem(std::string protocol) {
  const auto odd = [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != '-' && letter != '_';
  };
  std::ranges::replace_if(protocol, odd, '.');
  return protocol.substr(0, 100);
}

}  // namespace

std::string format_trace(const Trace& trace) {
  // Long lists are cut into lines of this many items, far below the reader's limit.
  constexpr std::size_t per_line = std::size_t{1} << 16U;
  std::string out = header_line(trace).text() + '\n';
  std::uint64_t lines = 0;
  const auto write = [&](const JsonObject& line) {
    out.append(line.text()).append(1, '\n');
    ++lines;
  };
  for (const Operation& operation : trace.operations) write(operation_line(trace, operation));
  auto reordering = trace.reorderings.begin();
  for (std::uint32_t n = 0; n < trace.steps.size(); ++n) {
    JsonObject line = step_line(trace, trace.steps[n]);
    if (reordering != trace.reorderings.end() && reordering->step == n) {
      line.add(name_of(reordering->type), reordering->write);
      ++reordering;
    }
    write(line);
  }
  for (const auto [earlier, later] : trace.happens_before) {
    write(JsonObject{}
              .add("happens_before", trace.operations[later].id)
              .add("of", trace.operations[earlier].id));
  }
  for (const Mark& mark : trace.marks) write(mark_line(trace, mark));
  for (const Fault& fault : trace.faults) write(fault_line(trace, fault));
  for (std::size_t at = 0; at < trace.memory.size(); at += per_line) {
    const auto* first = reinterpret_cast<const unsigned char*>(&trace.memory[at]);
    const auto* last = first + std::min(per_line, trace.memory.size() - at);
    const auto digits = fmt::format("{:02x}", fmt::join(first, last, ""));
    write(JsonObject{}.add("memory", digits).add("offset", at));
  }
  for (std::size_t at = 0; at < trace.schedule.size(); at += per_line) {
    const auto moves =
        std::span{trace.schedule}.subspan(at, std::min(per_line, trace.schedule.size() - at));
    const auto pair = [](Move move) { return fmt::format("[{},{}]", move.agent, move.variant); };
    write(JsonObject{}.raw("schedule", json_array(moves, pair)).add("offset", at));
  }
  return out + JsonObject{}.add("end", lines).text() + '\n';
}

std::filesystem::path save_trace(const Trace& trace, const std::filesystem::path& folder) {
  const auto text = format_trace(trace);
  const bool large = text.size() > compress_above;
  auto path = folder / fmt::format("{}.{:012x}.jsonl{}", file_stem(trace.origin->protocol),
                                   stable_hash(text) >> 16U, large ? ".zst" : "");
  write_file(path, large ? compress(text) : text);
  return path;
}

}  // namespace heddle
