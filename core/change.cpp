#include "core/change.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/json_writer.hpp"
#include "core/action.hpp"
#include "core/json_parser.hpp"
#include "core/json_record.hpp"
#include "core/names.hpp"

namespace heddle {
namespace {

bool is_one_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  const auto first = a.lexically_normal();
  const auto second = b.lexically_normal();
  for (auto x = first.end(), y = second.end(); x != first.begin() && y != second.begin();) {
    if (*--x == ".." || *--y == "..") break;
    if (*x != *y) return false;
  }
  return true;
}

JsonObject json_of(Strength strength) {
  JsonObject json;
  json.add("form", name_of(strength.form)).add("order", name_of(strength.order));
  if (strength.if_lost) json.add("if_lost", name_of(*strength.if_lost));
  return json.add("scope", name_of(strength.scope));
}

Strength strength_in(Value value) {
  const Record json{"a change", value};
  return {json.choice<Strength::Form>("form"), json.choice<Order>("order"),
          json.choice<Scope>("scope"),
          json.has("if_lost") ? std::optional{json.choice<Order>("if_lost")} : std::nullopt};
}

// The order and the scope of `own`, as far as they differ from those of the `other`.
std::string difference(const Change& change, Strength own, Strength other) {
  const bool is_new = other.form != own.form;
  std::string text;
  if (change.takes_order && (is_new || own.order != other.order || own.if_lost != other.if_lost))
    text = name_of(own.order);
  if (change.takes_scope && (is_new || own.scope != other.scope))
    text += fmt::format("{}{}", text.empty() ? "" : " ", name_of(own.scope));
  return text;
}

std::string name_of_step(const Change& change, Strength strength) {
  const auto kind = difference(change, strength, {Strength::Form::absent});
  return fmt::format("{}{}{}", kind, kind.empty() ? "" : " ", name_of(change.own_action()));
}

}  // namespace

bool are_of_one_line(const Change& a, const Change& b) {
  return a.line == b.line && a.action == b.action && a.route == b.route && a.written == b.written &&
         is_one_file(a.file, b.file);
}

bool comes_before(const Change& a, const Change& b) {
  const auto key = [](const Change& one) {
    return std::tie(one.file, one.line, one.action, one.route, one.written.form, one.written.order,
                    one.written.scope, one.written.if_lost, one.position);
  };
  return key(a) < key(b);
}

std::string format_changes(const std::vector<Change>& changes) {
  std::string text;
  for (const Change& one : changes) {
    JsonObject json;
    json.add("file", one.file).add("line", one.line).add("action", name_of(one.action));
    json.add("route", name_of(one.route)).add("position", name_of(one.position));
    json.add("written", json_of(one.written));
    json.add("from", json_of(one.from)).add("to", json_of(one.to));
    json.add("takes_order", one.takes_order).add("takes_scope", one.takes_scope);
    json.add("takes_a_neighbour", one.takes_a_neighbour).add_if_any("call", one.call);
    text += json.text() + '\n';
  }
  return text;
}

std::vector<Change> parse_changes(std::string_view text) {
  std::vector<Change> changes;
  ValuePool pool;
  JsonParser parser{pool};
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const Record json{"a change", parser.value(line)};
    changes.push_back({std::string{json.text("file")}, json.integer<std::uint32_t>("line"),
                       json.choice<Action>("action"), json.choice<Route>("route"),
                       json.choice<Change::Position>("position"), strength_in(json["written"]),
                       strength_in(json["from"]), strength_in(json["to"]), json.flag("takes_order"),
                       json.flag("takes_scope"), json.flag("takes_a_neighbour"),
                       json.optional_text("call")});
  }
  return changes;
}

std::string text_of_from(const Change& change) {
  if (change.from.is_absent()) return "none";
  if (change.from.is_plain()) return "plain";
  return change.to.is_absent() ? name_of_step(change, change.from)
                               : difference(change, change.from, change.to);
}

std::string text_of_to(const Change& change) {
  if (change.to.is_absent()) return "removed";
  if (change.from.is_absent()) return name_of_step(change, change.to);
  const auto text = difference(change, change.to, change.from);
  return text.empty() ? "atomic" : text;
}

std::string describe(const Change& change) {
  const auto action = change.call.empty() ? verb(change.action, change.route) : change.call;
  if (change.to.is_absent())
    return "remove the " + (change.call.empty() ? text_of_from(change) : change.call);
  const auto to = text_of_to(change);
  if (change.from.is_absent()) {
    return fmt::format("add {} {} {} the {}", to.starts_with('a') ? "an" : "a", to,
                       name_of(change.position), action);
  }
  const auto if_lost = [&](Strength strength) {
    return change.from.if_lost == change.to.if_lost
               ? ""
               : fmt::format(" ({} if it fails)",
                             name_of(strength.if_lost.value_or(strength.order)));
  };
  return fmt::format("{}: {}{} -> {}{}", action, text_of_from(change), if_lost(change.from), to,
                     if_lost(change.to));
}

}  // namespace heddle
