#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/names.hpp"
#include "core/text.hpp"
#include "report/night.hpp"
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

std::string trouble_text(const NightReport& night, const NightReport::Cells& trouble) {
  const CellReport& first = *trouble.front();
  auto text = fmt::format("\n{}\n{}", heading_of(trouble), paragraph(first.message));
  if (!first.waiver.empty()) text += paragraph("Waived: " + first.waiver);
  for (const CellReport* cell : std::span{trouble}.first(std::min(trouble.size(), cells_named))) {
    text += row(cell->name, cell->page.empty() ? "" : near(night.folder / cell->page));
  }
  if (trouble.size() > cells_named)
    text += fmt::format("  and {} more\n", trouble.size() - cells_named);
  return text;
}

}  // namespace

std::string cell_text(const CellReport& cell) {
  return printable(row(cell.name, outcome_of(cell)));
}

std::string night_text(const NightReport& night, const std::string& program, bool colour) {
  std::string text;
  for (const auto& [runner, canaries] : night.canaries()) {
    if (text.empty()) text = "\nCanaries\n";
    text += fmt::format("  {}\n", catch_of(runner, canaries));
    for (const CellReport* cell : canaries) {
      if (runner.starts_with("backend") || cell->status != Status::caught)
        text += row("  " + cell->name, outcome_of(*cell));
    }
  }
  for (const PastFailure& past : night.past) {
    text += fmt::format("\n{}: signature {}, in {}\n{}", past.is_gone ? "gone" : "untested",
                        past.signature, listed(past.cells, "and"), paragraph(past.message));
  }
  for (const auto& trouble : night.troubles()) text += trouble_text(night, trouble);
  text = fmt::format("{}\n{}  {}, seed {}\n", printable(text),
                     verdict_word(night.verdict(), colour), night.tally(), night.seed);
  text += printable(fmt::format("\n  index   {}\n", near(night.folder / "index.html")));
  const auto is_open = [](const CellReport& cell) {
    return cell.status == Status::lost || cell.status == Status::inconclusive;
  };
  if (std::ranges::none_of(night.cells, is_open)) return text;
  return text + printable(fmt::format("  again   {} nightly --resume {}\n", shell_quote(program),
                                      shell_quote(near(night.folder))));
}

}  // namespace heddle
