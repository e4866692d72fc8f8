// Jepsen's text logs. An event is "PROCESS :TYPE :FUNCTION VALUE", after "jepsen.util - " in
// jepsen.log and alone in history.txt. Other lines are Jepsen's chatter.
#include <algorithm>

#include "base/text.hpp"
#include "traces/formats/edn_parser.hpp"
#include "traces/formats/formats.hpp"
#include "traces/formats/jepsen_events.hpp"

namespace heddle {
namespace {

std::string_view after(std::string_view text, const char* any_of) {
  return text.substr(std::min(text.find_first_not_of(any_of), text.size()));
}

// The event in a line, or nothing.
std::string_view event_in(std::string_view line) {
  bool is_marked = false;
  for (const std::string_view mark :
       {"jepsen.util -", "jepsen.util:", "jepsen.print -", "jepsen.print:"}) {
    const auto at = line.find(mark);
    if (at == std::string_view::npos) continue;
    line.remove_prefix(at + mark.size());
    is_marked = true;
    break;
  }
  line = after(line, " \t");
  if (line.starts_with(":nemesis")) return line;
  const auto process = line.substr(0, line.find_first_of(" \t\r"));
  const auto rest = after(line.substr(process.size()), " \t\r");
  const bool is_event = rest.starts_with(':') || (is_marked && rest.empty());
  return is_event && parse_integer<std::int64_t>(process) ? line : "";
}

// Counts what looks like "PROCESS :TYPE :", wherever it is and with or without the first colon.
std::size_t likenesses_in(std::string_view line) {
  std::size_t count = 0;
  for (auto at = line.find_first_of(" \t"); at != std::string_view::npos;
       at = line.find_first_of(" \t", at + 1)) {
    if (at == 0 || line[at - 1] < '0' || line[at - 1] > '9') continue;
    const auto rest = after(after(line.substr(at), " \t"), ":");
    for (const std::string_view type : {"invoke", "ok", "fail", "info"}) {
      if (rest.starts_with(type) && after(rest.substr(type.size()), " \t").starts_with(':'))
        ++count;
    }
  }
  return count;
}

// Chatter and what follows an event's value are not read, so an event there would be lost.
bool hides_an_event(std::string_view line) {
  const auto after_cr = line.substr(std::min(line.find('\r'), line.size()));
  const auto first = event_in(line);
  const auto second = event_in(first);
  return !event_in(after(after_cr, "\r")).empty() || (!second.empty() && second != first) ||
         likenesses_in(line) > (first.empty() ? 0 : 1);
}

JepsenEvent parse_event(std::string_view text, ValuePool& pool) {
  EdnParser parser{text};
  JepsenEvent event{.process = parser.value(pool)};
  if (event.process.type() != Value::Type::integer) return event;
  event.type = parser.value(pool);
  event.function = parser.value(pool);
  // What a failure says need not be EDN.
  const auto type = event.type.text();
  if (!equal_ignoring_case(type, "fail") && !equal_ignoring_case(type, "info")) {
    event.value = parser.value(pool);
  }
  return event;
}

bool is_jepsen_log(std::string_view preview) {
  preview = after(preview, " \t\r\n");
  return preview.find("jepsen.") != std::string_view::npos ||
         !event_in(preview.substr(0, preview.find('\n'))).empty();
}

Trace read_jepsen_log(Input& input) {
  JepsenEvents events;
  while (const auto line = input.line()) {
    const auto number = input.line_number();
    require_utf8(*line, number);
    if (hides_an_event(*line))
      reject_line(number, "an event starts in the middle of it, or is damaged");
    const auto text = event_in(*line);
    if (text.empty()) continue;
    at_line(number, [&] { events.add(parse_event(text, events.pool()), number); });
  }
  return std::move(events).finish();
}

}  // namespace

Format jepsen_log_format() { return {"jepsen-log", is_jepsen_log, read_jepsen_log}; }

}  // namespace heddle
