#include "report/html.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "base/json_writer.hpp"
#include "core/names.hpp"
#include "report/excerpt.hpp"
#include "report/page_steps.hpp"
#include "report/replay_line.hpp"
#include "report/text.hpp"
#include "report/torn_read.hpp"
#include "report/window.hpp"

namespace heddle {
namespace {

constexpr std::string_view page =
#include "page.inc"
    ;
constexpr std::size_t buckets = 120;
constexpr std::size_t most_facts = 40;
constexpr std::size_t longest_text = 4000;

// Timestamps were widened by this much at each end, so the true moment lies within twice that.
std::int64_t blur_of(const Trace& trace, const Operation& operation) {
  const auto actor = number(operation.actor);
  if (actor >= trace.ranks.size() || operation.pending()) return 0;
  const auto half = static_cast<std::int64_t>(distance(operation.called, operation.returned) / 4);
  return 2 * std::clamp<std::int64_t>(trace.ranks[actor].clock_uncertainty, 0, half);
}

Axis axis_of(const Trace& trace, const Window& window) {
  std::vector<Time> moments;
  for (const auto index : window.operations) {
    const Operation& one = trace.operations[index];
    const auto blur = blur_of(trace, one);
    moments.insert(moments.end(), {one.called, Time{number(one.called) + blur},
                                   Time{number(one.returned) - blur}, one.returned});
  }
  for (const auto index : window.steps) moments.push_back(moment_of(trace.steps[index]));
  for (const Fault& fault : trace.faults) moments.push_back(fault.time);
  return Axis{std::move(moments)};
}

std::ptrdiff_t lane_of(const Window& window, Actor actor) {
  return std::ranges::lower_bound(window.lanes, actor) - window.lanes.begin();
}

// In full, since two names may differ only at their ends.
std::string lane_name(const Trace& trace, Actor actor) {
  const auto name = trace.actors.empty() ? "" : trace.actors[number(actor)].text();
  return name.empty() ? describe(trace, actor) : abridged(name, 300);
}

std::string omissions_json(const Window& window, const Axis& axis) {
  return json_array(window.omissions, [&](const Omission& one) {
    JsonObject json;
    json.add("lane", lane_of(window, one.actor)).add("count", one.count);
    return json.add("from", axis[one.from]).add("to", axis[one.to]).text();
  });
}

// Even spacing hides a pause, so those of a thousand times the usual are named. Between
// steps they are only the delays that heddle put there.
std::string pauses_json(const Trace& trace, const Axis& axis) {
  constexpr std::size_t most_pauses = 8;
  constexpr std::uint64_t times_the_usual = 1000;
  const auto moments = axis.moments();
  std::vector<std::pair<std::uint64_t, std::size_t>> pauses;
  for (std::size_t i = 1; i < moments.size() && trace.timestamps.empty() && trace.steps.empty();
       ++i)
    pauses.emplace_back(distance(moments[i - 1], moments[i]), i);
  std::ranges::sort(pauses, std::greater{});
  const auto usual = pauses.empty() ? 0 : pauses[pauses.size() / 2].first;
  pauses.resize(std::min(pauses.size(), most_pauses));
  std::erase_if(pauses, [&](const auto& pause) { return pause.first / times_the_usual < usual; });
  return json_array(pauses, [](const auto& pause) {
    return JsonObject{}.add("before", pause.second).add("length", grouped(pause.first)).text();
  });
}

std::string operations_json(const Result& result, const Window& window, const Axis& axis,
                            std::span<const std::uint32_t> linearization, PageSources& sources) {
  const Trace& trace = *result.trace;
  std::map<std::uint32_t, std::size_t> places;
  if (!linearization.empty()) {
    for (const auto index : window.operations) places[index] = 0;
    for (std::size_t n = 0; n < linearization.size(); ++n) {
      if (const auto shown = places.find(linearization[n]); shown != places.end())
        shown->second = n + 1;
    }
  }
  return json_array(window.operations, [&](std::uint32_t index) {
    const Operation& one = trace.operations[index];
    const auto blur = blur_of(trace, one);
    JsonObject json;
    json.add("id", describe(one.id))
        .add("text", describe(trace, one))
        .add("key", describe(one.key));
    json.add("lane", lane_of(window, one.actor));
    json.add("called", timestamp_text(trace, one.called)).add("from", axis[one.called]);
    if (!one.pending())
      json.add("returned", timestamp_text(trace, one.returned)).add("to", axis[one.returned]);
    if (blur > 0) {
      json.raw("sure", fmt::format("[{},{}]", axis[Time{number(one.called) + blur}],
                                   axis[Time{number(one.returned) - blur}]));
    }
    if (std::ranges::count(result.finding.witness, index) > 0) json.add("witness", true);
    if (index == window.blamed) json.add("blamed", true);
    if (trace.kind() == TraceKind::mpi_calls) {
      const auto place = one.arg.field("at").text();
      json.add("site", abridged(place)).add("source", sources.add(place));
    }
    if (places[index] > 0) json.add("place", places[index]);
    return json.text();
  });
}

// How the calls of the whole trace spread over time, and which stretch the window has.
JsonObject summary_of(const Trace& trace, const Window& window) {
  JsonObject json;
  json.add("operations", trace.operations.size()).add("steps", trace.steps.size());
  json.add("actors", std::max(trace.actors.size(), trace.scenario.actors.size()));
  json.add("onOtherKeys", window.on_other_keys);
  json.add("pending", std::ranges::count_if(trace.operations, &Operation::pending));
  if (trace.operations.empty()) return json.raw("calls", "[]").raw("shown", "[]");
  const auto [first, last] = std::ranges::minmax(trace.operations, {}, &Operation::called);
  const auto width = distance(first.called, last.called) / buckets + 1;
  const Time start = first.called;
  std::vector<std::uint64_t> calls(buckets);
  std::vector<std::uint64_t> shown(buckets);
  for (const Operation& one : trace.operations) ++calls[distance(start, one.called) / width];
  for (const auto index : window.operations)
    ++shown[distance(start, trace.operations[index].called) / width];
  return json.raw("calls", fmt::format("[{}]", fmt::join(calls, ",")))
      .raw("shown", fmt::format("[{}]", fmt::join(shown, ",")));
}

std::string facts_json(const Result& result) {
  std::vector<std::pair<std::string, std::string>> facts{{"file", result.file}};
  if (const auto& origin = result.origin) {
    facts.insert(facts.end(), {{"spec", origin->spec}, {"seed", std::to_string(origin->seed)}});
    facts.insert(facts.end(), origin->facts.begin(), origin->facts.end());
    facts.insert(facts.end(), origin->settings.entries().begin(), origin->settings.entries().end());
  }
  for (std::size_t rank = 0; rank < std::min(result.trace->ranks.size(), most_facts); ++rank) {
    const RankHost& place = result.trace->ranks[rank];
    facts.emplace_back(fmt::format("rank {}", rank),
                       fmt::format("{}, clock ±{} ns", place.host, place.clock_uncertainty));
  }
  std::erase_if(facts, [](const auto& fact) { return fact.second.empty(); });
  facts.resize(std::min(facts.size(), 2 * most_facts));
  return json_array(facts, [](const auto& fact) {
    return fmt::format("[{},{}]", json_quote(abridged(fact.first)),
                       json_quote(abridged(fact.second, 200)));
  });
}

JsonObject head_of(const Result& result, const PageOptions& options) {
  const Finding& finding = result.finding;
  JsonObject json;
  json.add("verdict", name_of(finding.verdict))
      .add("message", abridged(finding.message, longest_text));
  json.add("kind", finding.violated() ? name_of(finding.kind) : "")
      .add("property", abridged(finding.property));
  json.raw("notes", json_array(result.notes, json_quote)).raw("facts", facts_json(result));
  std::string output;
  std::string stacks;
  for (const Fault& fault : result.trace->faults) {
    output += fault.output;
    stacks += fault.stacks;
  }
  json.add("output", abridged(output, 4 * longest_text));
  json.add("stacks", abridged(stacks, 4 * longest_text));
  json.raw("torn", json_array(torn_read_lines(*result.trace, finding), json_quote));
  json.add("subject",
           abridged(result.origin ? subject_of(result)
                                  : std::filesystem::path{result.file}.filename().string(),
                    200));
  json.add_if_any("inNightlyRun", options.in_nightly_run);
  if (!result.origin || !can_replay(*result.origin)) return json;
  JsonObject replay;
  replay.add("program", shell_quote(options.program)).add("file", result.file);
  replay.add("flags", replay_flags(*result.origin));
  return json.add("exact", result.origin->backend.empty()).add("replay", replay);
}

// Inside a script element only `<` can end the text or change how it is parsed.
std::string inert(std::string_view json) {
  std::string safe;
  for (const char letter : json) {
    letter == '<' ? safe.append("\\u003c") : safe.append(1, letter);
  }
  return safe;
}

}  // namespace

std::string result_html(const Result& result, const PageOptions& options) {
  const Trace& trace = *result.trace;
  const Window window = window_on(trace, result.finding);
  const Axis axis = axis_of(trace, window);
  JsonObject data = head_of(result, options);
  data.add("whole", summary_of(trace, window)).add("length", axis.size());
  data.raw("lanes", json_array(window.lanes,
                               [&](Actor actor) { return json_quote(lane_name(trace, actor)); }));
  data.raw("omissions", omissions_json(window, axis)).raw("pauses", pauses_json(trace, axis));
  if (const auto since = start_of_cycle(trace)) data.add("cycle", axis[*since]);
  PageSources sources{options.sources};
  data.raw("operations", operations_json(result, window, axis, options.linearization, sources));
  add_steps(data, result, window, axis, options.initial, sources);
  data.raw("sources", sources.json());
  constexpr std::string_view slot = "{DATA}";
  return std::string{page}.replace(page.find(slot), slot.size(), inert(data.text()));
}

}  // namespace heddle
