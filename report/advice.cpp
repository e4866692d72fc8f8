#include "report/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/names.hpp"
#include "report/text.hpp"

namespace heddle {
namespace {

std::string heading_of(const Change& change) {
  return one_line(fmt::format("{}  {}", describe(change.site()), describe(change)));
}

std::string change_text(const Advice& advice, const Change& change) {
  const auto source = advice.source_of(change);
  return fmt::format("\n  {}\n{}", heading_of(change),
                     source.empty() ? "" : fmt::format("    | {}\n", one_line(source)));
}

std::string refusal_text(const Advice& advice, const Advice::Refusal& refusal, std::size_t width) {
  const auto message = refusal.finding.message.substr(0, refusal.finding.message.find('\n'));
  return change_text(advice, refusal.change) +
         paragraph((refusal.finding.violated() ? "" : "Not known. ") + message, "    ", width) +
         (refusal.trace.empty() ? "" : fmt::format("    trace   {}\n", one_line(refusal.trace)));
}

std::string claim_text(const Advice& advice, const Advice::Claim& claim, std::size_t width) {
  const auto name = fmt::format("{} {}", claim.is_the_spec ? "spec" : "property", claim.name);
  if (claim.caught.empty()) {
    return paragraph(
        advice.is_complete
            ? fmt::format("The {} caught no weakening that would pass without it.", name)
            : fmt::format("The {} caught no weakening that is known to pass without it.", name),
        "  ", width);
  }
  auto text = paragraph(fmt::format("Only the {} caught:", name), "  ", width);
  for (const Change& one : claim.caught) text += fmt::format("    {}\n", heading_of(one));
  return text;
}

JsonObject json_of(const Advice& advice, const Change& change) {
  JsonObject json;
  json.add("file", change.file).add("line", change.line);
  json.add("from", text_of_from(change)).add("to", text_of_to(change));
  if (const auto was = change.from.if_lost, is = change.to.if_lost; was && is && was != is)
    json.add("if_lost", JsonObject{}.add("from", name_of(*was)).add("to", name_of(*is)));
  json.add("action", name_of(change.action)).add("position", name_of(change.position));
  return json.add_if_any("source", advice.source_of(change));
}

}  // namespace

std::string advice_text(const Advice& advice, std::size_t width) {
  std::string text;
  for (const Change& one : advice.changes) text += change_text(advice, one);
  if (!advice.refused.empty())
    text += advice.changes.empty() ? "\n  These weakenings were refused:\n"
                                   : "\n  These further weakenings were refused:\n";
  for (const auto& one : advice.refused) text += refusal_text(advice, one, width);
  if (!advice.claims.empty()) text += '\n';
  for (const auto& one : advice.claims) text += claim_text(advice, one, width);
  return text;
}

std::string changed_lines_note(const Origin& origin) {
  constexpr std::size_t most_listed = 8;
  if (!origin.facts.contains(changes_fact)) return "";
  const auto changes = parse_changes(origin.facts.at(changes_fact));
  std::string text = fmt::format("This is not the code as it is written, but with {}",
                                 counted(changes.size(), "change"));
  if (changes.size() > most_listed) return text + '.';
  for (const Change& one : changes)
    text += fmt::format("{} {}", &one == changes.data() ? ":" : ";", heading_of(one));
  return text + '.';
}

void add_advice(JsonObject& json, const Advice& advice) {
  const auto changes = [&](const std::vector<Change>& all) {
    return json_array(all, [&](const Change& one) { return json_of(advice, one).text(); });
  };
  const auto refusal = [&](const Advice::Refusal& one) {
    JsonObject own = json_of(advice, one.change);
    own.add("verdict", name_of(one.finding.verdict));
    if (one.finding.violated()) own.add("kind", name_of(one.finding.kind));
    own.add_if_any("property", one.finding.property).add("message", one.finding.message);
    return own.add_if_any("trace", one.trace).text();
  };
  const auto claim = [&](const Advice::Claim& one) {
    return JsonObject{}
        .add(one.is_the_spec ? "spec" : "property", one.name)
        .raw("caught", changes(one.caught))
        .text();
  };
  json.raw("changes", changes(advice.changes));
  if (!advice.refused.empty()) json.raw("refused", json_array(advice.refused, refusal));
  if (!advice.claims.empty()) json.raw("claims", json_array(advice.claims, claim));
  json.add("complete", advice.is_complete).add("trials", advice.trials);
}

}  // namespace heddle
