#include "checker/mpi/side.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "base/text.hpp"

namespace heddle::mpi {
namespace {

// A run is [name, size, count].
std::string_view name_in(Value run) { return run[0].text(); }

// Types of one class and size, such as MPI_REAL8 and MPI_DOUBLE, are mixed freely and harmlessly.
std::pair<int, std::int64_t> class_of(Value run) {
  constexpr std::array<std::pair<std::string_view, int>, 12> marks{{
      {"COMPLEX", 1},
      {"REAL", 2},
      {"FLOAT", 2},
      {"DOUBLE", 2},
      {"UNSIGNED", 3},
      {"UINT", 3},
      {"LOGICAL", 4},
      {"BOOL", 4},
      {"SIGNED_CHAR", 0},
      {"CHAR", 5},
      {"BYTE", 6},
      {"PACKED", 7},
  }};
  const auto* mark = std::ranges::find_if(marks, [&](const auto& one) {
    return name_in(run).find(one.first) != std::string_view::npos;
  });
  return {mark == marks.end() ? 0 : mark->second, run[1].integer()};
}

Wide elements_in(Value runs) {
  Wide elements = 0;
  for (const Value run : runs.items()) elements += run[2].integer();
  return elements;
}

// Two periodic sequences that agree for both periods together agree for ever (Fine and Wilf, 1965).
bool begin_alike(Value a, Value b, Wide length) {
  if (a.items().size() == 1) std::swap(a, b);
  length =
      std::min(length, b.items().size() == 1 ? elements_in(a) : elements_in(a) + elements_in(b));
  std::size_t i = 0;
  std::size_t j = 0;
  const auto end_after = [&](Value runs, std::size_t n) {
    return runs.items().size() == 1 ? length : std::max<Wide>(runs[n][2].integer(), 1);
  };
  for (Wide end_a = end_after(a, 0), end_b = end_after(b, 0); class_of(a[i]) == class_of(b[j]);) {
    const Wide at = std::min(end_a, end_b);
    if (at >= length) return true;
    if (end_a == at) end_a += end_after(a, i = (i + 1) % a.items().size());
    if (end_b == at) end_b += end_after(b, j = (j + 1) % b.items().size());
  }
  return false;
}

std::string noun_of(Value run, Wide count) {
  std::string noun{name_in(run).substr(name_in(run).starts_with("MPI_") ? 4 : 0)};
  if (noun.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos) {
    return fmt::format("{} of {}", spelled(count), abridged(name_in(run)));
  }
  std::ranges::transform(noun, noun.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return fmt::format("{} {}{}", spelled(count), noun, count == 1 ? "" : "s");
}

}  // namespace

std::string spelled(Wide number) {
  return (number < 0 ? "-" : "") +
         grouped(static_cast<std::uint64_t>(number < 0 ? -number : number));
}

std::string Side::entry(const std::string& array, std::int64_t peer) const {
  if (!varies()) return array;
  return call_.field("fortran").is_true() ? fmt::format("{}({})", array, peer + 1)
                                          : fmt::format("{}[{}]", array, peer);
}

std::string Side::end_of(const Portion& portion) const {
  if (!varies())
    return side_.field("each").is_absent()
               ? count_name()
               : fmt::format("{} x {}", call_.field("members").integer(), count_name());
  if (displs_name().empty()) return "the sum of " + count_name();
  return entry(displs_name(), portion.peer) + " + " + entry(count_name(), portion.peer);
}

Wide Side::count_for(std::int64_t peer) const {
  if (varies()) return side_.field("counts")[static_cast<std::size_t>(peer)].integer();
  return Wide{side_.field("count").integer()} + side_.field("each").integer();
}

std::vector<Portion> Side::portions() const {
  std::vector<Portion> portions;
  const auto counts = side_.field("counts").items();
  const Value displs = side_.field("displs");
  portions.reserve(counts.size() + 1);
  for (std::size_t peer = 0; peer < counts.size(); ++peer) {
    portions.push_back(
        {static_cast<std::int64_t>(peer), displs[peer].integer(), counts[peer].integer()});
  }
  if (!varies())
    portions.push_back({0, 0,
                        side_.field("count").integer() + Wide{side_.field("each").integer()} *
                                                             call_.field("members").integer()});
  std::erase_if(portions,
                [&](const Portion& one) { return one.count <= 0 || type("size").integer() == 0; });
  return portions;
}

Reach Side::reach_of(const Portion& portion) const {
  const Wide first = portion.first * type("extent").integer();
  const Wide last = (portion.first + portion.count - 1) * type("extent").integer();
  const Wide lead = type("hull")[0].integer();
  return {std::min(first, last) + lead, std::max(first, last) + lead + type("hull")[1].integer()};
}

bool Side::is_plain() const {
  return elements_in(type("runs")) * type("repeats").integer() == 1 &&
         type("extent") == type("size") && type("hull")[0].integer() == 0;
}

std::string Side::amount(Wide count) const {
  const Value runs = type("runs");
  if (runs.items().size() == 1)
    return noun_of(runs[0], count * runs[0][2].integer() * type("repeats").integer());
  std::vector<std::string> parts;
  for (const Value run : runs.items().first(std::min<std::size_t>(runs.items().size(), 6)))
    parts.push_back(noun_of(run, run[2].integer()));
  return fmt::format("{} x {{{}{}}}", spelled(count * type("repeats").integer()),
                     fmt::join(parts, ", "), runs.items().size() > 6 ? ", ..." : "");
}

Agreement compare(const Side& a, Wide count_of_a, const Side& b, Wide count_of_b) {
  const auto is_opaque = [](const Side& side) {
    const auto runs = side.type("runs").items();
    return (runs.empty() && side.type("size").integer() > 0) ||
           std::ranges::any_of(runs, [](Value run) { return name_in(run) == "MPI_PACKED"; });
  };
  if (is_opaque(a) || is_opaque(b)) return Agreement::agree;
  const Wide in_a = count_of_a * a.type("repeats").integer() * elements_in(a.type("runs"));
  const Wide in_b = count_of_b * b.type("repeats").integer() * elements_in(b.type("runs"));
  const Wide common = std::min(in_a, in_b);
  if (common > 0 && !begin_alike(a.type("runs"), b.type("runs"), common))
    return Agreement::types_differ;
  return in_a == in_b ? Agreement::agree : Agreement::counts_differ;
}

}  // namespace heddle::mpi
