#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "campaign/nightly/cell.hpp"
#include "campaign/nightly/dispatch.hpp"
#include "campaign/nightly/local.hpp"
#include "campaign/nightly/slurm.hpp"
#include "campaign/nightly/start.hpp"
#include "campaign/nightly/summary.hpp"
#include "cli/command.hpp"

namespace heddle::cli {
namespace {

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

void print_cells(NightlyRun& run, const Arguments& arguments, Output& output) {
  const auto cells = cells_to_run(run);
  Seconds total{};
  for (const auto cell : cells) {
    const auto command = command_of(run, cell);
    total += run.cells[cell].time;
    output.print(JsonObject{}
                     .add("cell", run.cells[cell].name)
                     .raw("command", json_array(command, json_quote))
                     .text(),
                 printable(fmt::format("{:4}  {:44} {}\n", cell, run.cells[cell].name,
                                       shell_line(command))));
  }
  output.print(
      "", fmt::format("{}, with {:.0f} s in all\n", counted(cells.size(), "cell"), total.count()));
  if (!arguments.has("--slurm")) return;
  auto jobs = arrays_for(run, cells);
  if (arguments.has("--no-wait")) jobs.push_back(report_job(run, {"ARRAYS"}));
  for (const auto& [options, script] : jobs) {
    output.print(
        JsonObject{}.raw("sbatch", json_array(options, json_quote)).add("script", script).text(),
        printable(fmt::format("\nsbatch {} <<'END'\n{}END\n", shell_line(options), script)));
  }
}

void report(const NightlyRun& run, Output& output) {
  const NightlyReport summary = report_on(run);
  output.count(summary.verdict());
  auto json = nightly_json(summary);
  json.pop_back();
  output.print(json, nightly_text(summary, output.program(), Output::has_colour()));
  write_reports(run, summary);
}

void run_cells(NightlyRun& run, const Arguments& arguments, Output& output) {
  RunRequest request = arguments.request();
  request.progress = output.progress("cell");
  Dispatch dispatch{run, request};
  const auto cells =
      printable(fmt::format("{}: {}", run.folder.string(), counted(dispatch.cell_count(), "cell")));
  if (!arguments.has("--slurm")) {
    output.print("", cells + " to run\n");
    output.attempt([&] {
      dispatch.run_here(
          [&](std::size_t cell) { output.print("", cell_text(report_on(run, cell))); });
    });
    return report(run, output);
  }
  const auto ids = dispatch.submit_to_slurm(arguments.has("--no-wait"));
  if (arguments.has("--no-wait")) {
    return output.print(
        JsonObject{}
            .add("night", run.folder.string())
            .raw("jobs", json_array(ids, json_quote))
            .text(),
        fmt::format("{} submitted; job {} writes the report\n", cells, printable(ids.back())));
  }
  output.print("", cells + " submitted\n");
  output.attempt([&] { dispatch.await_slurm(); });
  report(run, output);
}

void run_one_cell(const Arguments& arguments, Output& output) {
  NightlyRun run = load_run(arguments.text("--resume").value());
  const std::size_t cell = arguments.count("--cell", 0, run.cells.size() - 1).value();
  output.attempt([&] {
    run_locally(run, {&cell, 1}, 1, arguments.request().stop, [](std::size_t /*cell*/) {});
  });
  const CellReport outcome = report_on(run, cell);
  output.count(outcome.verdict());
  output.print(
      outcome.result ? outcome.result->text() : "",
      cell_text(outcome) + (run.unsaved.empty() ? "" : printable(paragraph(outcome.message))));
}

void run_nightly(const Arguments& arguments, Output& output) {
  refuse_contradictions(arguments);
  const auto file = arguments.operands.empty()
                        ? std::nullopt
                        : std::optional{plan_file(arguments.operands.front()).string()};
  const auto go = arguments.has("--dry-run") ? print_cells : run_cells;
  if (const auto folder = arguments.text("--report")) return report(load_run(*folder), output);
  if (arguments.has("--cell")) return run_one_cell(arguments, output);
  if (const auto folder = arguments.text("--resume")) {
    NightlyRun run = resume(*folder, file);
    return go(run, arguments, output);
  }
  if (!file) throw Error{"nightly needs a plan, such as quick.toml, or --resume DIR"};
  NightlyRun run =
      begin(*file, arguments.request(), arguments.text("--baseline"), arguments.has("--dry-run"));
  go(run, arguments, output);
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
           {"--baseline", "DIR", "An earlier nightly run, to compare with"},
           {"--resume", "DIR", "Run the cells of this nightly run that have no verdict"},
           {"--cell", "N", "With --resume: only this cell, as Slurm's jobs do"},
           {"--report", "DIR", "Run nothing, and report on this nightly run"},
           flag::seed,
           {"--out", "DIR", "Where the nightly run's folder goes (default: heddle-out)"}},
          run_nightly};
}

}  // namespace heddle::cli
