#include "base/quantity.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/decimal.hpp"
#include "base/text.hpp"

namespace heddle {
namespace {

struct Unit {
  const char* name;
  double factor;
};

std::optional<double> quantity(std::string_view text, std::span<const Unit> units) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  auto suffix = text.substr(static_cast<std::size_t>(end - text.data()));
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  const auto unit = std::ranges::find_if(
      units, [&](const Unit& one) { return equal_ignoring_case(one.name, suffix); });
  constexpr double largest = 1e18;
  if (error != std::errc{} || unit == units.end()) return std::nullopt;
  number *= unit->factor;
  return number >= 0 && number <= largest ? std::optional{number} : std::nullopt;
}

// "1,5" is no number, since some would mean one and a half.
std::string without_grouping(std::string text) {
  bool is_grouped = text.size() % 4 != 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool is_separator = text[i] == ',' || text[i] == '_';
    is_grouped = is_grouped && is_separator == ((text.size() - i) % 4 == 0);
  }
  if (is_grouped) std::erase_if(text, [](char letter) { return letter == ',' || letter == '_'; });
  return text;
}

}  // namespace

std::optional<std::uint64_t> parse_count(std::string_view text) {
  const auto digits = without_grouping(std::string{text});
  if (const auto count = parse_integer<std::uint64_t>(digits)) return count;
  const auto decimal = Decimal::parse(digits);
  if (decimal && decimal->integer() >= 0) return static_cast<std::uint64_t>(*decimal->integer());
  return std::nullopt;
}

std::optional<Seconds> parse_duration(std::string_view text) {
  constexpr std::array<Unit, 7> units{
      {{"", 1}, {"ms", 0.001}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}}};
  const auto seconds = quantity(text, units);
  return seconds ? std::optional{Seconds{*seconds}} : std::nullopt;
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
  constexpr double k = 1024;
  constexpr std::array<Unit, 14> units{{{"", 1},
                                        {"b", 1},
                                        {"k", k},
                                        {"kb", k},
                                        {"kib", k},
                                        {"m", k * k},
                                        {"mb", k * k},
                                        {"mib", k * k},
                                        {"g", k * k * k},
                                        {"gb", k * k * k},
                                        {"gib", k * k * k},
                                        {"t", k * k * k * k},
                                        {"tb", k * k * k * k},
                                        {"tib", k * k * k * k}}};
  const auto size = quantity(text, units);
  return size >= 1 ? std::optional{static_cast<std::uint64_t>(*size)} : std::nullopt;
}

}  // namespace heddle
