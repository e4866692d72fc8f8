#include "cli/arguments.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "core/decimal.hpp"
#include "core/error.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"

namespace heddle::cli {
namespace {

[[noreturn]] void reject(std::string_view flag, std::string_view wanted, std::string_view given) {
  throw Error{fmt::format("{} takes {}, not '{}'", flag, wanted, abridged(given))};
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

// Those that this process may use, which in a batch job are fewer than the node has.
std::uint64_t cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<std::uint64_t>(CPU_COUNT(&allowed));
}

}  // namespace

std::vector<std::string> Arguments::all(std::string_view flag) const {
  return has(flag) ? flags.find(flag)->second : std::vector<std::string>{};
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
  return has(flag) ? std::optional{flags.find(flag)->second.back()} : std::nullopt;
}

std::optional<std::uint64_t> Arguments::count(std::string_view flag, std::uint64_t least,
                                              std::uint64_t most) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  const auto digits = without_grouping(*given);
  auto value = parse_integer<std::uint64_t>(digits);
  if (const auto decimal = Decimal::parse(digits); !value && decimal && decimal->integer() >= 0) {
    value = static_cast<std::uint64_t>(*decimal->integer());
  }
  if (!value || *value < least || *value > most) {
    reject(flag, fmt::format("a whole number from {} to {}", least, grouped(most)), *given);
  }
  return value;
}

std::optional<Seconds> Arguments::duration(std::string_view flag) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  const auto seconds = parse_duration(*given);
  if (!seconds) reject(flag, "a time such as 500ms, 30s, 2m or 8h", *given);
  return seconds;
}

std::optional<std::uint64_t> Arguments::bytes(std::string_view flag) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  const auto size = parse_bytes(*given);
  if (!size) reject(flag, "a size such as 512M or 2G", *given);
  return size;
}

std::optional<bool> Arguments::is_on(std::string_view flag) const {
  const auto given = text(flag);
  if (!given) return std::nullopt;
  const bool on = equal_ignoring_case(*given, "on");
  if (!on && !equal_ignoring_case(*given, "off")) reject(flag, "on or off", *given);
  return on;
}

std::uint32_t Arguments::jobs() const {
  return static_cast<std::uint32_t>(count("--jobs", 1, 1024).value_or(cores()));
}

Settings Arguments::settings() const {
  Settings settings;
  for (const auto& both : all("--set")) {
    const auto equals = both.find('=');
    if (equals == std::string::npos) reject("--set", "NAME=VALUE", both);
    settings.set(both.substr(0, equals), both.substr(equals + 1));
  }
  return settings;
}

}  // namespace heddle::cli
