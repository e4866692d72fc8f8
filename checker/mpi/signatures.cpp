#include "checker/mpi/signatures.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "base/text.hpp"

namespace heddle::mpi {
namespace {

using Runs = std::span<const TypeMap::Run>;

Wide elements_in(Runs runs) {
  Wide elements = 0;
  for (const auto& run : runs) elements += run.count;
  return elements;
}

// Two periodic sequences that agree for both periods together agree for ever (Fine and Wilf, 1965).
bool begin_alike(Runs a, Runs b, Wide length) {
  if (a.size() == 1) std::swap(a, b);
  length = std::min(length, b.size() == 1 ? elements_in(a) : elements_in(a) + elements_in(b));
  std::size_t i = 0;
  std::size_t j = 0;
  const auto end_after = [&](Runs runs, std::size_t n) {
    return runs.size() == 1 ? length : std::max<Wide>(runs[n].count, 1);
  };
  for (Wide end_a = end_after(a, 0), end_b = end_after(b, 0); a[i].family == b[j].family;) {
    const Wide at = std::min(end_a, end_b);
    if (at >= length) return true;
    if (end_a == at) end_a += end_after(a, i = (i + 1) % a.size());
    if (end_b == at) end_b += end_after(b, j = (j + 1) % b.size());
  }
  return false;
}

std::string noun_of(const TypeMap::Run& run, Wide count) {
  std::string noun = run.name.substr(run.name.starts_with("MPI_") ? 4 : 0);
  if (noun.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ") != std::string::npos) {
    return fmt::format("{} of {}", spelled(count), abridged(run.name));
  }
  std::ranges::transform(noun, noun.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  return fmt::format("{} {}{}", spelled(count), noun, count == 1 ? "" : "s");
}

bool is_opaque(const TypeMap& type) {
  return (type.runs.empty() && type.size > 0) ||
         std::ranges::any_of(type.runs, [](const auto& run) { return run.name == "MPI_PACKED"; });
}

}  // namespace

std::string spelled(Wide number) {
  return (number < 0 ? "-" : "") +
         grouped(static_cast<std::uint64_t>(number < 0 ? -number : number));
}

std::string entry_of(const Form& form, const Side& side, const std::string& array,
                     std::int64_t peer) {
  if (!side.varies()) return array;
  return form.has(from_fortran) ? fmt::format("{}({})", array, peer + 1)
                                : fmt::format("{}[{}]", array, peer);
}

std::string end_of(const Form& form, const Side& side, const Portion& portion) {
  if (side.spread == Spread::one) return side.name(1);
  if (side.spread == Spread::each) return fmt::format("{} x {}", side.members, side.name(1));
  if (side.name(3).empty()) return "the sum of " + side.name(1);
  return entry_of(form, side, side.name(3), portion.peer) + " + " +
         entry_of(form, side, side.name(1), portion.peer);
}

bool is_plain(const TypeMap& type) {
  return elements_in(type.runs) * type.repeats == 1 && type.extent == type.size &&
         type.hull.start == 0;
}

std::string amount_of(const TypeMap& type, Wide count) {
  constexpr std::size_t most_shown = 6;
  const Runs runs = type.runs;
  if (runs.size() == 1) return noun_of(runs[0], count * runs[0].count * type.repeats);
  std::vector<std::string> parts;
  for (const auto& run : runs.first(std::min(runs.size(), most_shown)))
    parts.push_back(noun_of(run, run.count));
  return fmt::format("{} x {{{}{}}}", spelled(count * type.repeats), fmt::join(parts, ", "),
                     runs.size() > most_shown ? ", ..." : "");
}

Agreement compare(const TypeMap& sent, Wide count_sent, const TypeMap& received,
                  Wide count_received) {
  if (&sent == &received && count_sent == count_received) return Agreement::agree;
  if (is_opaque(sent) || is_opaque(received)) return Agreement::agree;
  const Wide given = count_sent * sent.repeats * elements_in(sent.runs);
  const Wide taken = count_received * received.repeats * elements_in(received.runs);
  const Wide common = std::min(given, taken);
  if (common > 0 && !begin_alike(sent.runs, received.runs, common)) return Agreement::types_differ;
  return given == taken  ? Agreement::agree
         : given < taken ? Agreement::sends_less
                         : Agreement::sends_more;
}

}  // namespace heddle::mpi
