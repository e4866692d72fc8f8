#include "stress/nightly/crossing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "core/registry.hpp"
#include "core/settings.hpp"
#include "core/text.hpp"

namespace heddle::nightly {
namespace {

using detail::Definition;

constexpr std::size_t most_cells = 100'000;
constexpr Seconds usual_time{10};
constexpr Seconds time_to_finish{60};

// A cell while its dimensions are being chosen.
struct Draft {
  Cell cell;
  Settings given{};
};

class Crossing {
 public:
  Crossing(const Plan& plan, const Block& block, const Catalogue& catalogue)
      : plan_{plan}, block_{block}, catalogue_{catalogue} {}

  std::vector<Cell> cells() {
    for (const Variation& flag : block_.flags) {
      for (const Written& value : flag.values)
        at(value, [&] { catalogue_.vet("--" + flag.name, value.text); });
    }
    std::vector<Cell> cells;
    for (const Definition* protocol : protocols()) {
      if (!is_listed(block_.protocols, protocol->name)) continue;
      const auto before = cells.size();
      for (const Place& place : catalogue_.places(*protocol)) {
        if (is_wanted(*protocol, place)) add_cells(*protocol, place, cells);
      }
      if (cells.size() > before) note_use(block_.protocols, protocol->name);
    }
    refuse_unused();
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

  bool is_wanted(const Definition& protocol, const Place& place) {
    const bool is_stress = block_.command == "stress";
    if (is_stress == place.backend.empty()) return false;
    if (!place.machine.empty()) known_["machine"].insert(place.machine);
    if (is_stress) known_["backend"].insert(place.backend);
    const auto fits = [](const auto& patterns, const std::string& name, const std::string& usual) {
      return patterns.empty() ? name == usual : !name.empty() && is_listed(patterns, name);
    };
    return fits(block_.machines, place.machine, is_stress ? "" : protocol.machine) &&
           fits(block_.backends, place.backend, is_stress ? protocol.backend : "");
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
  void add_size(Cell& cell, const Definition& protocol, const std::string& size) const {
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
    catalogue_.vet("--ops", size.substr(by + 1));
    cell.size.push_back("--ops=" + size.substr(by + 1));
    cell.name += 'x' + size.substr(by + 1);
  }

  [[nodiscard]] Cell first_draft(const Definition& protocol, const Place& place) const {
    const auto runner = place.backend.empty() ? "machine " + place.machine
                        : place.machine.empty()
                            ? "backend " + place.backend
                            : fmt::format("backend {} as {}", place.backend, place.machine);
    Cell cell{.name = fmt::format("{}{}{} {}", block_.label, block_.label.empty() ? "" : ": ",
                                  protocol.name, runner.substr(runner.find(' ') + 1)),
              .protocol = protocol.name,
              .runner = runner,
              .command = {block_.command, protocol.name},
              .time = block_.time.value_or(Seconds{}),
              .is_optional = block_.is_optional,
              .requires_canary = block_.requires_canaries,
              .allocation = block_.allocation};
    if (!place.backend.empty()) cell.command.push_back("--backend=" + place.backend);
    if (!place.machine.empty()) cell.command.push_back("--machine=" + place.machine);
    return cell;
  }

  void add_cells(const Definition& protocol, const Place& place, std::vector<Cell>& cells) {
    note_use(block_.machines, place.machine);
    note_use(block_.backends, place.backend);
    std::vector<Draft> drafts{{first_draft(protocol, place)}};
    cross(drafts, block_.sizes,
          [&](Draft& draft, const auto& size) { add_size(draft.cell, protocol, size); });
    const auto parameters = catalogue_.parameters(protocol, place);
    for (const Parameter& parameter : parameters) known_["parameter"].insert(parameter.name);
    for (const Variation& setting : block_.settings) {
      if (std::ranges::count(parameters, setting.name, &Parameter::name) == 0) continue;
      cross(drafts, setting.values, [&](Draft& draft, const std::string& value) {
        draft.given.set(setting.name, value);
        resolve(parameters, protocol.presets, draft.given);
        draft.cell.command.push_back(fmt::format("--set={}={}", setting.name, value));
        if (setting.values.size() == 1 && value.find(' ') != std::string::npos) return;
        draft.cell.name += fmt::format(" {}={}", setting.name, shell_quote(value));
      });
    }
    for (const Variation& flag : block_.flags) {
      cross(drafts, flag.values, [&](Draft& draft, const std::string& value) {
        draft.cell.command.push_back(fmt::format("--{}={}", flag.name, value));
        if (flag.values.size() > 1) draft.cell.name += fmt::format(" {}={}", flag.name, value);
      });
    }
    require_room(cells.size() + drafts.size());
    for (Draft& draft : drafts) {
      draft.cell.expected = catalogue_.expectation(protocol, place, draft.given);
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
  const Catalogue& catalogue_;
  std::set<const Written*> used_;
  std::map<std::string, std::set<std::string>> known_;  // The names of each sort that would fit.
};

// A count or a size to exhaust ends a run early, so it gets longer to do so.
Seconds time_without_budget(const Block& block) {
  const auto is_count = [](const Variation& flag) {
    return flag.name == "rounds" || flag.name == "executions";
  };
  const bool exhausts = block.command == "explore" && !block.sizes.empty();
  return exhausts || std::ranges::any_of(block.flags, is_count) ? time_to_finish : usual_time;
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
        fmt::format("the cells need {:.1f} s at least, which is more than the night's time",
                    (*plan.time - left).count() + 0.1 * sharers));
  }
  for (Cell& cell : cells) {
    if (cell.time == Seconds{}) cell.time = left / sharers;
  }
}

}  // namespace

std::vector<Cell> cells_of(const Plan& plan, const Catalogue& catalogue) {
  std::vector<Cell> cells;
  std::vector<std::uint32_t> lines;
  std::set<std::string> names;
  for (const Block& block : plan.blocks) {
    for (Cell& cell : Crossing{plan, block, catalogue}.cells()) {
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
