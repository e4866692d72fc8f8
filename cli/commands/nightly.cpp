#include <fmt/format.h>

#include <random>

#include "cli/catalogue.hpp"
#include "cli/command.hpp"
#include "core/json_writer.hpp"
#include "stress/nightly/cell.hpp"
#include "stress/nightly/local.hpp"
#include "stress/nightly/process.hpp"
#include "stress/nightly/slurm.hpp"
#include "stress/nightly/start.hpp"
#include "stress/nightly/summary.hpp"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;
using namespace nightly;

void refuse_contradictions(const Arguments& arguments) {
  const auto refuse = [&](const char* flag, std::initializer_list<const char*> others) {
    for (const char* other : others) {
      if (arguments.has(flag) && arguments.has(other))
        throw Error{fmt::format("{} cannot be given with {}", other, flag)};
    }
  };
  refuse("--resume", {"--baseline", "--seed", "--time", "--out", "--report"});
  refuse("--report", {"--baseline", "--seed", "--time", "--out", "--slurm", "--dry-run", "--jobs"});
  refuse("--slurm", {"--jobs", "--cell"});
  if (arguments.has("--no-wait") && !arguments.has("--slurm"))
    throw Error{"--no-wait needs --slurm"};
  if (arguments.has("--cell") && !arguments.has("--resume")) throw Error{"--cell needs --resume"};
}

// A name that is no file here may be that of a plan that comes with heddle.
fs::path plan_file(const std::string& name) {
  const auto prefix = own_binary().parent_path().parent_path();
  for (const auto& folder :
       {fs::path{}, prefix / "share/heddle/plans", prefix.parent_path() / "plans"}) {
    if (fs::exists(folder / name)) return folder / name;
  }
  return name;
}

void print_cells(const Night& night, const Arguments& arguments, Output& output) {
  const auto cells = cells_to_run(night);
  Seconds total{};
  for (const auto cell : cells) {
    const auto command = command_of(night, cell);
    total += night.cells[cell].time;
    output.print(JsonObject{}
                     .add("cell", night.cells[cell].name)
                     .raw("command", json_array(command, json_quote))
                     .text(),
                 printable(fmt::format("{:4}  {:44} {}\n", cell, night.cells[cell].name,
                                       shell_line(command))));
  }
  output.print(
      "", fmt::format("{}, with {:.0f} s in all\n", counted(cells.size(), "cell"), total.count()));
  if (!arguments.has("--slurm")) return;
  auto jobs = arrays_for(night, cells);
  if (arguments.has("--no-wait")) jobs.push_back(report_job(night, {"ARRAYS"}));
  for (const auto& [options, script] : jobs) {
    output.print(
        JsonObject{}.raw("sbatch", json_array(options, json_quote)).add("script", script).text(),
        printable(fmt::format("\nsbatch {} <<'END'\n{}END\n", shell_line(options), script)));
  }
}

void report(const Night& night, Output& output) {
  const NightReport summary = report_on(night);
  output.count(summary.verdict());
  auto json = night_json(summary);
  json.pop_back();
  output.print(json, night_text(summary, output.program(), Output::has_colour()));
  write_reports(night, summary);
}

void run_cells(const Night& night, const Arguments& arguments, Output& output) {
  const auto jobs = arguments.count("--jobs", 1, 1024).value_or(1);
  const Claim claim{night};
  const auto cells = cells_to_run(night);
  if (!arguments.has("--slurm")) {
    mark_latest(night);
    output.print("", printable(fmt::format("{}: {} to run\n", night.folder.string(),
                                           counted(cells.size(), "cell"))));
    output.attempt([&] {
      run_locally(night, cells, jobs,
                  [&](std::size_t cell) { output.print("", cell_text(report_on(night, cell))); });
    });
    return report(night, output);
  }
  auto ids = submit(night, arrays_for(night, cells));
  mark_latest(night);
  const auto submitted =
      fmt::format("{}: {} submitted", night.folder.string(), counted(cells.size(), "cell"));
  if (arguments.has("--no-wait")) {
    ids.push_back(submit(night, {report_job(night, ids)}).front());
    return output.print(
        JsonObject{}
            .add("night", night.folder.string())
            .raw("jobs", json_array(ids, json_quote))
            .text(),
        printable(fmt::format("{}; job {} writes the report\n", submitted, ids.back())));
  }
  output.print("", printable(submitted) + '\n');
  output.attempt([&] { await_arrays(night); });
  report(night, output);
}

void run_one_cell(const Arguments& arguments, Output& output) {
  const Night night = load_night(arguments.text("--resume").value());
  const std::size_t cell = arguments.count("--cell", 0, night.cells.size() - 1).value();
  run_locally(night, {&cell, 1}, 1, [](std::size_t /*cell*/) {});
  const CellReport outcome = report_on(night, cell);
  output.count(outcome.verdict());
  output.print(outcome.json, cell_text(outcome));
}

void run(const Arguments& arguments, Output& output) {
  refuse_contradictions(arguments);
  catch_interrupts();
  const auto file = arguments.operands.empty()
                        ? std::nullopt
                        : std::optional{plan_file(arguments.operands.front()).string()};
  const auto go = arguments.has("--dry-run") ? print_cells : run_cells;
  if (const auto folder = arguments.text("--report")) return report(load_night(*folder), output);
  if (arguments.has("--cell")) return run_one_cell(arguments, output);
  if (const auto folder = arguments.text("--resume"))
    return go(resume(*folder, file), arguments, output);
  if (!file) throw Error{"nightly needs a plan, such as quick.toml, or --resume DIR"};

  Plan plan = read_plan(*file);
  if (arguments.has("--time")) plan.time = arguments.duration("--time");
  const auto earlier = arguments.text("--baseline");
  const auto baseline = earlier ? std::optional{load_night(*earlier)} : std::nullopt;
  const Night night =
      night_for(plan, catalogue(), arguments.text("--out").value_or("heddle-out"),
                arguments.count("--seed", 0).value_or(std::random_device{}()), baseline);
  if (!arguments.has("--dry-run")) begin(night, plan, baseline);
  go(night, arguments, output);
}

}  // namespace

Command nightly_command() {
  return {"nightly",
          "Run a plan's cells, here or on Slurm, and report on them",
          "[PLAN.toml]",
          {{"--dry-run", nullptr, "List the cells, and with --slurm the scripts"},
           {"--slurm", nullptr, "Run the cells as job arrays"},
           {"--no-wait", nullptr, "With --slurm: leave the report to a job of its own"},
           {"--jobs", "N", "How many cells run here at once (default: 1)"},
           {"--time", "8h", "The budget, in place of the plan's"},
           {"--baseline", "DIR", "An earlier night, to compare with"},
           {"--resume", "DIR", "Run the cells of this night that have no verdict"},
           {"--cell", "N", "With --resume: only this cell, as Slurm's jobs do"},
           {"--report", "DIR", "Run nothing, and report on this night"},
           flag::seed,
           {"--out", "DIR", "Where the night's folder goes (default: heddle-out)"}},
          run};
}

}  // namespace heddle::cli
