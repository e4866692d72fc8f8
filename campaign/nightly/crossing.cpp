#include "campaign/nightly/crossing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/text.hpp"
#include "campaign/prepare.hpp"
#include "campaign/runners.hpp"
#include "core/settings.hpp"
#include "frontends/native/compiler.hpp"
#include "runtime/registry.hpp"
#include "stress/watch/driver/driver.hpp"

namespace heddle::nightly {
namespace {

using detail::Definition;

constexpr std::size_t most_cells = 100'000;
constexpr Seconds usual_time{10};
constexpr Seconds time_to_finish{60};

// What runs a cell: a machine, a backend, or a backend that emulates a machine.
struct Target {
  std::string machine;
  std::string backend;
};

std::vector<Target> targets_for(const Definition& protocol) {
  std::vector<Target> targets;
  const auto machines = machines_for(protocol);
  targets.reserve(machines.size());
  for (const auto& machine : machines) targets.push_back({machine, ""});
  for (const auto& backend : backends_for(protocol)) {
    targets.push_back({"", backend});
    for (const auto& machine : backend_named(backend).machines) {
      if (std::ranges::count(machines, machine) > 0) targets.push_back({machine, backend});
    }
  }
  return targets;
}

// The origin of a target's traces, and its parameters.
std::pair<Origin, std::vector<Parameter>> runner_of(const Definition& protocol,
                                                    const Target& target) {
  if (target.backend.empty()) {
    return {{.machine = target.machine},
            model::parameters_of(machine_for(protocol, target.machine))};
  }
  RunRequest request{.backend = target.backend};
  if (!target.machine.empty()) request.machine = target.machine;
  auto [backend, origin] = choose_backend(protocol, request, protocol.machine);
  return {std::move(origin), std::move(backend.parameters)};
}

// Throws the Error that the cell's command would.
void validate_option(const std::string& option, const std::string& text) {
  RunRequest request;
  set_option(request, option, text);
  if (request.strategy) strategy_named(*request.strategy);
}

// A cell while its dimensions are being chosen.
struct Draft {
  Cell cell;
  RunRequest request{};
};

class Crossing {
 public:
  Crossing(const Plan& plan, const Block& block) : plan_{plan}, block_{block} {}

  std::vector<Cell> cells() {
    for (const Variation& flag : block_.flags) {
      for (const Written& value : flag.values)
        at(value, [&] { validate_option("--" + flag.name, value.text); });
    }
    std::vector<Cell> cells;
    if (block_.command == "watch") return watch_cells();
    for (const Written& program : block_.programs) add_cells_of(program, cells);
    for (const Definition* protocol : protocols()) {
      if (!is_listed(block_.protocols, protocol->name)) continue;
      const auto before = cells.size();
      for (const Target& target : targets_for(*protocol)) {
        if (is_wanted(*protocol, target)) add_cells(*protocol, target, cells);
      }
      if (cells.size() > before) note_use(block_.protocols, protocol->name);
    }
    if (block_.programs.empty()) refuse_unused();
    if (block_.requires_canaries && std::ranges::none_of(cells, &Cell::is_canary)) {
      throw plan_.mistake(block_.line, "this block requires canaries, and has no broken variant");
    }
    return cells;
  }

 private:
  template <class Work>
  void at(const Written& written, Work work) const {
    try {
      work();
    } catch (const Error& error) {
      throw plan_.mistake(written.line, error.what());
    }
  }

  static bool is_listed(const std::vector<Written>& patterns, const std::string& name) {
    return std::ranges::any_of(patterns,
                               [&](const Written& one) { return matches(one.text, name); });
  }

  void note_use(const std::vector<Written>& patterns, const std::string& name) {
    for (const Written& pattern : patterns) {
      if (matches(pattern.text, name)) used_.insert(&pattern);
    }
  }

  bool is_wanted(const Definition& protocol, const Target& target) {
    const bool is_stress = block_.command == "stress";
    if (is_stress == target.backend.empty()) return false;
    if (!target.machine.empty()) known_["machine"].insert(target.machine);
    if (is_stress) known_["backend"].insert(target.backend);
    const auto fits = [](const auto& patterns, const std::string& name, const std::string& usual) {
      return patterns.empty() ? name == usual : !name.empty() && is_listed(patterns, name);
    };
    return fits(block_.machines, target.machine, is_stress ? "" : protocol.machine) &&
           fits(block_.backends, target.backend, is_stress ? protocol.backend : "");
  }

  template <class Apply>
  void cross(std::vector<Draft>& drafts, const std::vector<Written>& values, Apply apply) const {
    if (values.empty()) return;
    require_room(drafts.size() * values.size());
    std::vector<Draft> crossed;
    for (const Draft& draft : drafts) {
      for (const Written& value : values)
        at(value, [&] { apply(crossed.emplace_back(draft), value.text); });
    }
    drafts = std::move(crossed);
  }

  void require_room(std::size_t cells) const {
    if (cells > most_cells) throw plan_.mistake(block_.line, "a plan has at most 100,000 cells");
  }

  // "3", or "3x2" for two operations each.
  static void add_size(Cell& cell, const Definition& protocol, const std::string& size) {
    const auto by = size.find_first_of("xX");
    const auto actors = parse_integer<std::uint32_t>(size.substr(0, by));
    if (!actors) throw Error{fmt::format(R"(a size is like 3 or "3x2", not '{}')", abridged(size))};
    if (*actors < protocol.min_actors || *actors > protocol.max_actors) {
      throw Error{fmt::format("{} has from {} to {} actors", protocol.name, protocol.min_actors,
                              protocol.max_actors)};
    }
    cell.size = {fmt::format("--actors={}", *actors)};
    cell.name += fmt::format(" {}", *actors);
    if (by == std::string::npos) return;
    validate_option("--ops", size.substr(by + 1));
    cell.size.push_back("--ops=" + size.substr(by + 1));
    cell.name += 'x' + size.substr(by + 1);
  }

  [[nodiscard]] Cell first_draft(const Definition& protocol, const Target& target) const {
    const auto runner = target.backend.empty() ? "machine " + target.machine
                        : target.machine.empty()
                            ? "backend " + target.backend
                            : fmt::format("backend {} as {}", target.backend, target.machine);
    Cell cell{.name = fmt::format("{}{}{} {}", block_.label, block_.label.empty() ? "" : ": ",
                                  protocol.name, runner.substr(runner.find(' ') + 1)),
              .protocol = protocol.name,
              .runner = runner,
              .command = {block_.command, protocol.name},
              .time = block_.time.value_or(Seconds{}),
              .is_optional = block_.is_optional,
              .requires_canary = block_.requires_canaries,
              .allocation = block_.allocation};
    if (!target.backend.empty()) cell.command.push_back("--backend=" + target.backend);
    if (!target.machine.empty()) cell.command.push_back("--machine=" + target.machine);
    return cell;
  }

  void cross_flags(std::vector<Draft>& drafts) const {
    for (const Variation& flag : block_.flags) {
      cross(drafts, flag.values, [&](Draft& draft, const std::string& value) {
        if (!value.empty()) draft.cell.command.push_back(fmt::format("--{}={}", flag.name, value));
        if (flag.values.size() > 1) draft.cell.name += fmt::format(" {}={}", flag.name, value);
      });
    }
  }

  void finish_drafts(std::vector<Draft> drafts, std::vector<Cell>& cells) const {
    for (const Variation& setting : block_.settings) {
      cross(drafts, setting.values, [&](Draft& draft, const std::string& value) {
        draft.request.settings.set(setting.name, value);
        if (block_.command == "watch") resolve(watch::parameters(), {}, draft.request.settings);
        draft.cell.command.push_back(fmt::format("--set={}={}", setting.name, value));
        draft.cell.name += fmt::format(" {}={}", setting.name, shell_quote(value));
      });
    }
    cross_flags(drafts);
    for (Draft& draft : drafts) {
      for (const Written& word : block_.program_words) draft.cell.command.push_back(word.text);
      cells.push_back(std::move(draft.cell));
    }
  }

  [[nodiscard]] std::vector<Cell> watch_cells() const {
    Cell cell = first_draft({.name = block_.watched}, {"", watch_backend});
    cell.command = {"watch"};
    std::vector<Cell> cells;
    finish_drafts({{std::move(cell)}}, cells);
    return cells;
  }

  // Its settings are known only once it is compiled, since it may register protocols.
  void add_cells_of(const Written& program, std::vector<Cell>& cells) const {
    const bool is_stress = block_.command == "stress";
    const bool with_cuda = native::uses_cuda(program.text);
    const bool with_mpi = !with_cuda && native::uses_mpi(program.text);
    if (!block_.sizes.empty() && !with_mpi)
      throw plan_.mistake(block_.line, "what is under programs takes no sizes, unless it uses MPI");
    if (is_stress && !block_.machines.empty())
      throw plan_.mistake(block_.line, "programs are stressed with no machines");
    auto runners = is_stress ? block_.backends : block_.machines;
    const bool is_usual = runners.empty();
    if (is_usual) {
      runners.push_back({with_cuda  ? (is_stress ? "cuda" : "gpu")
                         : with_mpi ? (is_stress ? "mpi" : "rma")
                                    : (is_stress ? "threads" : "cpu")});
    }
    const auto name =
        std::filesystem::path{program.text}.lexically_proximate(absolute(plan_.file).parent_path());
    for (const Written& runner : runners) {
      const Target target{is_stress ? "" : runner.text, is_stress ? runner.text : ""};
      std::vector<Draft> drafts{{first_draft({.name = name}, target)}};
      drafts.front().cell.command[1] = program.text;
      if (is_usual) drafts.front().cell.command.pop_back();
      cross(drafts, block_.sizes, [](Draft& draft, const std::string& ranks) {
        validate_option("--actors", ranks);
        draft.cell.size = {"--actors=" + ranks};
        draft.cell.name += ' ' + ranks;
      });
      finish_drafts(std::move(drafts), cells);
    }
  }

  void add_cells(const Definition& protocol, const Target& target, std::vector<Cell>& cells) {
    note_use(block_.machines, target.machine);
    note_use(block_.backends, target.backend);
    std::vector<Draft> drafts{{first_draft(protocol, target)}};
    cross(drafts, block_.sizes,
          [&](Draft& draft, const auto& size) { add_size(draft.cell, protocol, size); });
    const auto [origin, runner_parameters] = runner_of(protocol, target);
    auto parameters = parameters_of(protocol);
    std::ranges::copy(runner_parameters, std::back_inserter(parameters));
    for (const Parameter& parameter : parameters) known_["parameter"].insert(parameter.name);
    for (const Variation& setting : block_.settings) {
      if (std::ranges::count(parameters, setting.name, &Parameter::name) == 0) continue;
      cross(drafts, setting.values, [&](Draft& draft, const std::string& value) {
        draft.request.settings.set(setting.name, value);
        resolve(parameters, protocol.presets, draft.request.settings);
        draft.cell.command.push_back(fmt::format("--set={}={}", setting.name, value));
        if (setting.values.size() == 1 && value.find(' ') != std::string::npos) return;
        draft.cell.name += fmt::format(" {}={}", setting.name, shell_quote(value));
      });
    }
    cross_flags(drafts);
    require_room(cells.size() + drafts.size());
    for (Draft& draft : drafts) {
      draft.cell.expected =
          expectation_of(subject_for(protocol, origin, runner_parameters, draft.request));
      cells.push_back(std::move(draft.cell));
    }
  }

  void refuse(const char* what, const Written& name) {
    const std::vector<std::string> known{known_[what].begin(), known_[what].end()};
    const bool exists =
        std::ranges::any_of(known, [&](const auto& one) { return matches(name.text, one); });
    throw plan_.mistake(name.line, exists || known.empty()
                                       ? fmt::format("{} '{}' fits nothing else in this block",
                                                     what, abridged(name.text))
                                       : unknown_name(what, name.text, known));
  }

  void refuse_unused() {
    for (const Definition* protocol : protocols()) known_["protocol"].insert(protocol->name);
    const auto require = [&](const char* what, const std::vector<Written>& patterns) {
      for (const Written& pattern : patterns) {
        if (!used_.contains(&pattern)) refuse(what, pattern);
      }
    };
    if (known_["machine"].empty() && known_["backend"].empty())
      require("protocol", block_.protocols);
    require("backend", block_.backends);
    require("machine", block_.machines);
    require("protocol", block_.protocols);
    for (const auto& [name, values] : block_.settings) {
      if (!known_["parameter"].contains(name)) refuse("parameter", {name, values.front().line});
    }
  }

  const Plan& plan_;
  const Block& block_;
  std::set<const Written*> used_;
  std::map<std::string, std::set<std::string>> known_;  // The names of each sort that would fit.
};

// A count, a size to exhaust or a watched program's end ends a run early, so it gets longer to do
// so.
Seconds time_without_budget(const Block& block) {
  const auto is_count = [](const Variation& flag) {
    return flag.name == "rounds" || flag.name == "executions";
  };
  const bool exhausts =
      block.command == "explore" && !block.sizes.empty() && block.programs.empty();
  return exhausts || block.command == "watch" || std::ranges::any_of(block.flags, is_count)
             ? time_to_finish
             : usual_time;
}

// By sbatch's rules: "M", "M:S", "H:M:S", or "D-" before "H", "H:M" or "H:M:S". 0 is no limit.
Seconds seconds_in(std::string limit) {
  const bool has_days = limit.find('-') != std::string::npos;
  double unit = has_days ? 86'400 : std::ranges::count(limit, ':') == 2 ? 3600 : 60;
  std::ranges::replace_if(
      limit, [](char letter) { return letter == ':' || letter == '-'; }, ' ');
  std::istringstream parts{limit};
  Seconds total{};
  for (double part = 0; parts >> part; unit /= unit > 3600 ? 24 : 60) total += Seconds{part * unit};
  return total;
}

// Cells without a time of their own share evenly what the others leave.
void share_budget(const Plan& plan, std::vector<Cell>& cells) {
  Seconds left = *plan.time;
  for (const Cell& cell : cells) left -= cell.time;
  const auto sharers = static_cast<double>(std::ranges::count(cells, Seconds{}, &Cell::time));
  if (left < Seconds{0.1} * sharers - Seconds{1e-6}) {
    throw plan.mistake(
        plan.time_line,
        fmt::format("the cells need {:.1f} s at least, which is more than the nightly run's time",
                    (*plan.time - left).count() + 0.1 * sharers));
  }
  for (Cell& cell : cells) {
    if (cell.time == Seconds{}) cell.time = left / sharers;
  }
}

}  // namespace

std::vector<Cell> cells_of(const Plan& plan) {
  std::vector<Cell> cells;
  std::vector<std::uint32_t> lines;
  std::set<std::string> names;
  for (const Block& block : plan.blocks) {
    for (Cell& cell : Crossing{plan, block}.cells()) {
      if (!names.insert(cell.name).second) {
        throw plan.mistake(
            block.line,
            fmt::format("the cell '{}' is there twice; a `label` tells blocks apart", cell.name));
      }
      if (!plan.time && !block.time) cell.time = time_without_budget(block);
      cells.push_back(std::move(cell));
      lines.push_back(block.line);
    }
    if (cells.size() > most_cells)
      throw plan.mistake(block.line, "a plan has at most 100,000 cells");
  }
  if (plan.time) share_budget(plan, cells);
  for (std::size_t n = 0; n < cells.size(); ++n) {
    const auto& limit = cells[n].allocation.time;
    if (limit.empty() || seconds_in(limit) == Seconds{} || seconds_in(limit) > cells[n].time)
      continue;
    throw plan.mistake(lines[n], fmt::format("Slurm's time would cut off '{}', which has {:.0f} s",
                                             cells[n].name, cells[n].time.count()));
  }
  for (const auto& glob : plan.waived_cells) {
    if (std::ranges::none_of(names, [&](const auto& name) { return matches(glob.text, name); })) {
      throw plan.mistake(glob.line, fmt::format("no cell is like '{}'; --dry-run lists them",
                                                abridged(glob.text)));
    }
  }
  return cells;
}

}  // namespace heddle::nightly
