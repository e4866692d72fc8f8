#include "campaign/nightly/nightly_run.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cmath>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/json_writer.hpp"
#include "campaign/nightly/stored_json.hpp"
#include "core/names.hpp"

namespace heddle::nightly {
namespace {

constexpr int format_version = 1;
constexpr const char* file_name = "night.json";

std::string json_of(const Words& words) { return json_array(words, json_quote); }

Words words_in(Value array) {
  Words words;
  for (const Value word : array.items()) words.emplace_back(word.text());
  return words;
}

JsonObject json_of(const Allocation& asked) {
  JsonObject slurm;
  slurm.raw("options", json_of(asked.options)).raw("args", json_of(asked.args));
  return slurm.add("time", asked.time)
      .add("throttle", asked.throttle)
      .add("prologue", asked.prologue);
}

Allocation allocation_in(Value slurm) {
  return {words_in(slurm.field("options")), words_in(slurm.field("args")), text_of(slurm, "time"),
          static_cast<std::uint32_t>(slurm.field("throttle").integer()),
          text_of(slurm, "prologue")};
}

std::string cell_json(const Cell& cell) {
  JsonObject json;
  json.add("name", cell.name).add("protocol", cell.protocol).add("runner", cell.runner);
  json.raw("command", json_of(cell.command)).raw("size", json_of(cell.size));
  json.add("milliseconds", std::llround(1000 * cell.time.count()));
  if (cell.expected) json.add("expected", name_of(*cell.expected));
  json.add("optional", cell.is_optional).add("require_canary", cell.requires_canary);
  return '\n' + json.add("slurm", json_of(cell.allocation)).text();
}

Cell cell_in(Value json) {
  return {text_of(json, "name"),
          text_of(json, "protocol"),
          text_of(json, "runner"),
          words_in(json.field("command")),
          words_in(json.field("size")),
          std::chrono::milliseconds{json.field("milliseconds").integer()},
          enum_named<Expect>(json.field("expected").text()),
          json.field("optional").is_true(),
          json.field("require_canary").is_true(),
          allocation_in(json.field("slurm"))};
}

std::string waiver_json(const Waiver& waiver) {
  JsonObject json;
  json.add("signature", waiver.signature).add("cell", waiver.cell).add("kind", waiver.kind);
  return json.add("reason", waiver.reason).text();
}

std::string precedent_json(const Precedent& precedent) {
  JsonObject json;
  json.add("cell", precedent.cell).add("signature", precedent.signature);
  return json.add("message", precedent.message).text();
}

}  // namespace

std::filesystem::path NightlyRun::folder_of(std::size_t cell) const {
  return folder / "cells" / fmt::format("{:04}", cell);
}

void save(const NightlyRun& run) {
  JsonObject json;
  json.add("night", format_version).add("seed", std::to_string(run.seed)).add("plan", run.plan);
  json.add("plan_hash", run.plan_hash).add("binary_hash", run.binary_hash);
  json.add("baseline", run.baseline).add("environment", json_texts(run.environment));
  json.add("slurm", json_of(run.allocation)).raw("waivers", json_array(run.waivers, waiver_json));
  json.raw("precedents", json_array(run.precedents, precedent_json));
  write_file(run.folder / file_name,
             json.raw("cells", json_array(run.cells, cell_json)).text() + '\n');
}

NightlyRun load_run(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / file_name)) {
    throw Error{
        fmt::format("{} is no nightly run's folder: it has no {}", folder.string(), file_name)};
  }
  ValuePool pool;
  const Value json = read_object(folder / file_name, pool);
  if (json.field("night").integer() != format_version || json.field("cells").items().empty()) {
    throw Error{(folder / file_name).string() + " is damaged, or from a newer heddle"};
  }
  NightlyRun run{std::filesystem::canonical(folder),
                 parse_integer<std::uint64_t>(json.field("seed").text()).value_or(0),
                 text_of(json, "plan"),
                 text_of(json, "plan_hash"),
                 text_of(json, "binary_hash"),
                 text_of(json, "baseline")};
  run.allocation = allocation_in(json.field("slurm"));
  const auto variables = words_in(json.field("environment"));
  for (std::size_t i = 1; i < variables.size(); i += 2)
    run.environment[variables[i - 1]] = variables[i];
  for (const Value cell : json.field("cells").items()) run.cells.push_back(cell_in(cell));
  for (const Value one : json.field("waivers").items()) {
    run.waivers.push_back({text_of(one, "signature"), text_of(one, "cell"), text_of(one, "kind"),
                           text_of(one, "reason")});
  }
  for (const Value one : json.field("precedents").items()) {
    run.precedents.push_back(
        {text_of(one, "cell"), text_of(one, "signature"), text_of(one, "message")});
  }
  return run;
}

bool matches(const std::string& glob, const std::string& name) {
  return fnmatch(glob.c_str(), name.c_str(), FNM_CASEFOLD) == 0;
}

}  // namespace heddle::nightly
