#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "core/names.hpp"
#include "report/nightly.hpp"
#include "report/text.hpp"

namespace heddle {
namespace {

using Status = CellReport::Status;

constexpr std::size_t cells_named = 8;

std::string near(const std::filesystem::path& path) {
  const auto relative = path.lexically_proximate(std::filesystem::current_path());
  return relative.string().starts_with("..") ? path : relative;
}

std::string row(const std::string& name, const std::string& remark) {
  auto line = fmt::format("  {:44} {}", name, remark);
  return line.erase(line.find_last_not_of(' ') + 1) + '\n';
}

std::string trouble_text(const NightlyReport& run, const NightlyReport::Cells& trouble) {
  const CellReport& first = *trouble.front();
  auto text = fmt::format("\n{}\n{}", heading_of(trouble), paragraph(first.message));
  if (!first.waiver.empty()) text += paragraph("Waived: " + first.waiver);
  for (const CellReport* cell : std::span{trouble}.first(std::min(trouble.size(), cells_named))) {
    text += row(cell->name, cell->page.empty() ? "" : near(run.folder / cell->page));
  }
  if (trouble.size() > cells_named)
    text += fmt::format("  and {} more\n", trouble.size() - cells_named);
  return text;
}

}  // namespace

std::string cell_text(const CellReport& cell) {
  return printable(row(cell.name, outcome_of(cell)));
}

std::string nightly_text(const NightlyReport& run, const std::string& program, bool colour) {
  std::string text;
  for (const auto& [runner, canaries] : run.canaries()) {
    if (text.empty()) text = "\nCanaries\n";
    text += fmt::format("  {}\n", catch_of(runner, canaries));
    for (const CellReport* cell : canaries) {
      if (runner.starts_with("backend") || cell->status != Status::caught)
        text += row("  " + cell->name, outcome_of(*cell));
      if (!cell->why_missed.empty()) text += paragraph(cell->why_missed, "      ");
    }
  }
  for (const PastFailure& past : run.past) {
    text += fmt::format("\n{}: signature {}, in {}\n{}", past.is_gone ? "gone" : "untested",
                        past.signature, listed(past.cells, "and"), paragraph(past.message));
  }
  for (const auto& trouble : run.troubles()) text += trouble_text(run, trouble);
  text = fmt::format("{}\n{}  {}, seed {}\n", printable(text), verdict_word(run.verdict(), colour),
                     run.tally(), run.seed);
  text += printable(fmt::format("\n  index   {}\n", near(run.folder / "index.html")));
  const auto is_open = [](const CellReport& cell) {
    return cell.status == Status::lost || cell.status == Status::inconclusive;
  };
  if (std::ranges::none_of(run.cells, is_open)) return text;
  return text + printable(fmt::format("  again   {} nightly --resume {}\n", shell_quote(program),
                                      shell_quote(near(run.folder))));
}

}  // namespace heddle
