#include "core/mpi/places.hpp"

#include <fmt/format.h>

#include "base/symbols.hpp"

namespace heddle::mpi {

Symbols& ModulePlaces::symbols() {
  if (!symbols_) symbols_ = std::make_shared<Symbols>(path_);
  return *symbols_;
}

// Code that was inlined from a system's header counts as its caller's.
const std::string& ModulePlaces::line_at(std::int64_t address) {
  const auto [found, is_new] = lines_.try_emplace(address);
  if (!is_new) return found->second;
  const auto is_systems = [](const SourceLine& line) {
    return line.file.string().starts_with("/usr/");
  };
  const auto at = static_cast<std::uint64_t>(address);
  auto source = symbols().line_at(at);
  if (source && is_systems(*source)) {
    for (const SourceFrame& frame : symbols().frames_at(at)) {
      if (is_systems(*source) && frame.at.line != 0) source = frame.at;
    }
  }
  return found->second =
             source ? fmt::format("{}:{}", source->file.filename().string(), source->line)
                    : fmt::format("{}+{:#x}", std::filesystem::path{path_}.filename().string(), at);
}

std::optional<Stretch> ModulePlaces::variable_at(std::int64_t address) {
  if (const auto after = variables_.upper_bound(address); after != variables_.begin()) {
    const Stretch known = std::prev(after)->second;
    if (address < known.end()) return known;
    if (address == known.start) return std::nullopt;
  }
  const auto [start, size] = symbols().extent_at(static_cast<std::uint64_t>(address));
  const Stretch found{static_cast<std::int64_t>(start), static_cast<std::int64_t>(size)};
  variables_[found.start] = found;
  return size == 0 ? std::nullopt : std::optional{found};
}

}  // namespace heddle::mpi
