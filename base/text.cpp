#include "base/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>

namespace heddle {
namespace {

char lower(char letter) {
  return static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

// The length of the well-formed UTF-8 character that starts `text`, or 0 (Unicode, table 3-7).
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return 1;
  const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  if (!std::all_of(text.begin() + 1, text.begin() + length, continues_character)) return 0;
  const auto second = static_cast<unsigned char>(text[1]);
  const bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
  const bool no_character = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
  return overlong || no_character ? 0 : length;
}

// Copies `text`, except that `escape` spells each C0 or C1 control, quote and backslash.
template <class Escape>
std::string escaped(std::string_view text, Escape escape) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const auto length = character_length(text);
    const auto last = static_cast<unsigned char>(text[std::max<std::size_t>(length, 1) - 1]);
    const bool special = length == 1 ? last < 0x20 || last == 0x7F || last == '"' || last == '\\'
                                     : length == 2 && text[0] == '\xC2' && last < 0xA0;
    if (length == 0) {
      out += "\uFFFD";
    } else {
      out += special ? escape(last) : std::string{text.substr(0, length)};
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replace, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string json_quote(std::string_view text) {
  const auto escape = [](unsigned char code) -> std::string {
    if (code == '\n') return "\\n";
    if (code == '"' || code == '\\') return {'\\', static_cast<char>(code)};
    return fmt::format("\\u{:04x}", code);
  };
  return '"' + escaped(text, escape) + '"';
}

std::string printable(std::string_view text) {
  return escaped(text, [](unsigned char code) -> std::string {
    if (code == '\n' || code == '"' || code == '\\') return {static_cast<char>(code)};
    return code == '\t' ? " " : fmt::format("\\x{:02x}", code);
  });
}

std::string abridged(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string{text};
  while (limit > 0 && continues_character(text[limit])) --limit;
  return std::string{text.substr(0, limit)} + "...";
}

std::string shell_quote(std::string_view text) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view{"_-+=/.,:@"}.find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string{text};
  std::string out = "'";
  for (const char letter : text) out += letter == '\'' ? "'\\''" : std::string{letter};
  return out + "'";
}

std::string shell_line(const std::vector<std::string>& words) {
  std::string line;
  for (const auto& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  return line;
}

std::string grouped(std::uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string part_text(double part) {
  const auto to_one_figure = [](double number) {
    const double unit = std::pow(10, std::floor(std::log10(number)));
    return static_cast<std::uint64_t>(std::round(number / unit) * unit);
  };
  if (part >= 0.01)
    return fmt::format("{}%", std::min<std::uint64_t>(to_one_figure(100 * part), 90));
  if (part < 1e-9) return "less than 1 part in a billion";
  return "1 part in " + grouped(to_one_figure(1 / part));
}

std::string listed(const std::vector<std::string>& items, std::string_view conjunction) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} {} {}", fmt::join(items.begin(), items.end() - 1, ", "), conjunction,
                     items.back());
}

std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known) {
  const auto shown = abridged(name);
  const auto message = fmt::format("no {} named '{}'", what, shown);
  if (known.empty()) return message + "; there is none at all";
  // "packed" is nearer to "rma-list/packed" than its letters alone would say.
  const auto distance = [&](std::string_view candidate) {
    return std::min(edit_distance(shown, candidate),
                    edit_distance(shown, candidate.substr(candidate.find('/') + 1)));
  };
  const auto& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) > std::max<std::size_t>(2, shown.size() / 2) && known.size() <= 12) {
    return fmt::format("{}; choose {}", message, listed(known, "or"));
  }
  return fmt::format("{}; did you mean '{}'?", message, nearest);
}

}  // namespace heddle
