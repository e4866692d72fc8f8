#include "campaign/programs/task.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/file.hpp"
#include "base/json_writer.hpp"
#include "base/quantity.hpp"
#include "core/json_parser.hpp"
#include "core/json_record.hpp"
#include "traces/reader.hpp"
#include "traces/writer.hpp"

namespace heddle::programs {
namespace {

// A line of JSON, and then any trace.
struct Message {
  explicit Message(const std::filesystem::path& file) {
    const auto text = read_file(file);
    const auto end = text.find('\n');
    fields = JsonParser{pool}.value(text.substr(0, end));
    if (end + 1 < text.size()) trace = parse_trace(text.substr(end + 1));
  }

  ValuePool pool;
  Value fields;
  std::optional<Trace> trace;
};

std::optional<std::uint64_t> count_in(const Record& record, const char* name) {
  return record.has(name) ? std::optional{record.integer<std::uint64_t>(name)} : std::nullopt;
}

std::optional<std::uint64_t> milliseconds_in(std::optional<Seconds> time) {
  constexpr Seconds longest{1e9};
  if (!time) return std::nullopt;
  return static_cast<std::uint64_t>(1000 * std::min(*time, longest).count());
}

}  // namespace

void save_task(const Task& task, const std::filesystem::path& folder) {
  const RunRequest& request = task.request;
  JsonObject json;
  json.add("strategy", request.strategy).add("runs", request.runs).add("memory", request.memory);
  json.add("time", milliseconds_in(request.time))
      .add("shrink", milliseconds_in(request.shrink_time));
  json.add("shard", request.shard.index).add("shards", request.shard.count);
  json.add("delays", request.delays.value_or(true)).add("debugger", request.has_debugger);
  if (request.overrides) json.add("changes", format_changes(request.overrides->changes()));
  write_file(folder / "task", json.text() + '\n' + format_trace(task.trace));
}

Task load_task(const std::filesystem::path& folder) {
  Message message{folder / "task"};
  const Record json{"task", message.fields};
  const auto time_in = [&](const char* name) -> std::optional<Seconds> {
    if (!json.has(name)) return std::nullopt;
    return std::chrono::milliseconds{json.integer<std::int64_t>(name)};
  };
  RunRequest request{
      .delays = json.flag("delays"),
      .has_debugger = json.flag("debugger"),
      .shard = {json.integer<std::uint32_t>("shard"), json.integer<std::uint32_t>("shards")},
      .time = time_in("time"),
      .shrink_time = time_in("shrink"),
      .runs = count_in(json, "runs"),
      .memory = count_in(json, "memory")};
  if (json.has("strategy")) request.strategy = json.text("strategy");
  Task task{std::move(message.trace).value(), std::move(request)};
  if (!json.has("changes")) return task;
  Origin origin = *task.trace.origin;
  Overrides::apply(std::make_shared<Overrides>(parse_changes(json.text("changes"))), origin);
  task.trace.origin = std::make_shared<const Origin>(std::move(origin));
  return task;
}

void save_answer(const Result& result, const std::filesystem::path& folder) {
  JsonObject json;
  json.add("verdict", name_of(result.finding.verdict)).add("message", result.finding.message);
  if (result.coverage) json.add("coverage", name_of(*result.coverage));
  json.add("executions", result.executions).add("blocked", result.blocked);
  json.add("rounds", result.rounds).add("actors", result.actors);
  if (result.explored) json.add("explored", fmt::format("{:g}", *result.explored));
  if (result.shard) json.add("cut", result.shard->cut);
  if (result.origin && result.origin->overrides)
    json.add("lines", format_changes(result.origin->overrides->lines()));
  json.raw("notes", json_array(result.notes, json_quote));
  write_file(folder / "answer",
             json.text() + '\n' + (result.trace ? format_trace(*result.trace) : ""));
}

std::optional<Result> load_answer(const std::filesystem::path& folder, Overrides* overrides) {
  if (!exists(folder / "answer")) return std::nullopt;
  Message message{folder / "answer"};
  const Record json{"answer", message.fields};
  Result result{.finding = {.verdict = json.choice<Verdict>("verdict"),
                            .message = json.optional_text("message")},
                .trace = std::move(message.trace),
                .actors = count_in(json, "actors"),
                .rounds = count_in(json, "rounds"),
                .executions = count_in(json, "executions"),
                .blocked = count_in(json, "blocked")};
  if (json.has("coverage")) result.coverage = json.choice<Coverage>("coverage");
  if (json.has("explored")) result.explored = std::stod(json.optional_text("explored"));
  if (json.has("cut")) result.shard = {.cut = json.optional_text("cut")};
  for (const Value note : json.array("notes")) result.notes.emplace_back(note.text());
  for (const Change& line : parse_changes(json.optional_text("lines"))) overrides->note(line);
  return result;
}

void save_progress(std::uint64_t runs, const std::filesystem::path& folder) {
  std::ofstream{folder / "progress"} << runs;
}

std::uint64_t load_progress(const std::filesystem::path& folder) {
  std::uint64_t runs = 0;
  std::ifstream{folder / "progress"} >> runs;
  return runs;
}

Trace empty_trace(Origin origin) {
  return {.origin = std::make_shared<const Origin>(std::move(origin)),
          .layout = std::make_shared<Layout>(),
          .scenario = {.actors = {Script(1)}},
          .names = {thread_bodies.begin(), thread_bodies.end()}};
}

}  // namespace heddle::programs
