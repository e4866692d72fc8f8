// Jepsen's text logs. An event is "PROCESS :TYPE :FUNCTION VALUE", and perhaps an error. It follows
// the logger's name in jepsen.log and on the console, and stands alone in history.txt. Other lines
// are chatter, in any encoding.
#include <algorithm>

#include "base/text.hpp"
#include "core/json_parser.hpp"
#include "traces/formats/edn_parser.hpp"
#include "traces/formats/formats.hpp"
#include "traces/formats/jepsen_events.hpp"

namespace heddle {
namespace {

// These run on every character of a log, for each of which find_first_of would call memchr.
template <char... Signs>
std::string_view after(std::string_view text) {
  while (!text.empty() && ((text.front() == Signs) || ...)) text.remove_prefix(1);
  return text;
}
template <char... Signs>
std::string_view up_to(std::string_view text) {
  return {text.begin(), std::ranges::find_if(text, [](char c) { return ((c == Signs) || ...); })};
}

std::string_view after_blanks(std::string_view text) { return after<' ', '\t', '\r'>(text); }

// Takes a word, and the blanks after it.
std::string_view take_word(std::string_view& text) {
  const auto word = up_to<' ', '\t', '\r'>(text);
  text = after_blanks(text.substr(word.size()));
  return word;
}

bool is_type(std::string_view word) {
  return is_one_of(word, {":invoke", ":ok", ":fail", ":info"});
}

// What follows the name of the logger of events, if the line has it.
std::optional<std::string_view> after_logger(std::string_view line) {
  for (const std::string_view logger : {"jepsen.util", "jepsen.print"}) {
    for (auto at = line.find(logger); at != std::string_view::npos;
         at = line.find(logger, at + 1)) {
      const auto rest = line.substr(at + logger.size());
      if (rest.find_first_of(" \t:]") != 0) continue;
      const auto sign = after<' ', '\t', ']'>(rest);
      const bool has_sign =
          sign.starts_with(':') ? !sign.starts_with(":nemesis") : sign.starts_with('-');
      return after_blanks(sign.substr(has_sign ? 1 : 0));
    }
  }
  return std::nullopt;
}

// What follows any prefixes such as "[ 12:00:01 ]".
std::string_view after_brackets(std::string_view line) {
  line = after_blanks(line);
  while (line.starts_with('[') && line.find(']') != std::string_view::npos) {
    line = after_blanks(line.substr(line.find(']') + 1));
  }
  return line;
}

// The event in a line, or nothing.
std::string_view event_in(std::string_view line) {
  const auto logged = after_logger(line);
  const auto event = logged.value_or(after_brackets(line));
  auto rest = event;
  const auto process = take_word(rest);
  if (parse_integer<std::int64_t>(process)) {
    return rest.starts_with(':') || (logged && rest.empty()) ? event : "";
  }
  // The printed test map has keys such as :nemesis too.
  const bool is_whole = process.starts_with(':') && is_type(take_word(rest)) && !rest.empty();
  const bool has_tabs = event.substr(process.size()).starts_with('\t');
  return is_whole && (logged || has_tabs || process == ":nemesis") ? event : "";
}

// Counts what looks like "PROCESS :TYPE :", wherever it is and with or without the first colon.
std::size_t likenesses_in(std::string_view line) {
  std::size_t count = 0;
  for (std::size_t at = 1; at < line.size(); ++at) {
    if (line[at - 1] < '0' || line[at - 1] > '9' || (line[at] != ' ' && line[at] != '\t')) continue;
    const auto rest = after<':'>(after<' ', '\t'>(line.substr(at)));
    for (const std::string_view type : {"invoke", "ok", "fail", "info"}) {
      if (rest.starts_with(type) && after<' ', '\t'>(rest.substr(type.size())).starts_with(':'))
        ++count;
    }
  }
  return count;
}

// Chatter and what follows an event's value are not read, so an event there would be lost.
bool hides_an_event(std::string_view line, std::string_view event) {
  const auto after_cr = line.substr(std::min(line.find('\r'), line.size()));
  const auto second = event_in(event);
  const bool is_numbered = !event.empty() && !event.starts_with(':');
  return !event_in(after<'\r'>(after_cr)).empty() || (!second.empty() && second != event) ||
         likenesses_in(line) > (is_numbered ? 1 : 0);
}

// Whether the value has no closing sign, which would show where it ends.
bool is_bare(std::string_view field) { return field.find_first_of("\"[({#") != 0; }

// `field` is all that follows the function. A tab ends the value, and where tabs have become
// spaces, so does an error that is a keyword. Some versions of Jepsen print a string without its
// quotes, so several words are one text.
Value parse_logged_value(std::string_view field, bool has_tabs, ValuePool& pool) {
  EdnParser parser{field};
  const Value first = parser.value(pool);
  const auto rest = after<' ', '\r'>(parser.rest());
  if (rest.empty() || rest.starts_with('\t') || (!has_tabs && rest.starts_with(':'))) return first;
  if (!is_bare(field) || rest.find("jepsen.") != std::string_view::npos ||
      rest.find("maelstrom.") != std::string_view::npos) {
    throw Error{"more follows the event's value; is the line damaged?"};
  }
  field = field.substr(0, field.find('\t'));
  return pool.text(field.substr(0, field.find_last_not_of(" \t\r") + 1));
}

std::string spelling_of(Value value) {
  return value.type() == Value::Type::text ? std::string{value.text()} : value.json();
}

bool extends(Value value, const std::string& start) {
  if (value.type() == Value::Type::array) {
    return std::ranges::any_of(value.items(), [&](Value item) { return extends(item, start); });
  }
  const auto whole = value.is_absent() ? "" : spelling_of(value);
  return whole.size() > start.size() && whole.starts_with(start);
}

// Whether more letters could make the value of an :ok one that the history might well have.
bool may_be_cut(const JepsenEvent& event, const JepsenEvents& events) {
  const JepsenCall* open = events.open_call(event.process);
  if (open == nullptr || open->asked == event.value) return false;
  const auto start = spelling_of(event.value);
  const auto starts = [&](std::string_view word) { return word.starts_with(start); };
  if (event.value.type() == Value::Type::text &&
      std::ranges::any_of(std::array{"nil", "true", "false"}, starts)) {
    return true;
  }
  return std::ranges::any_of(events.calls(), [&](const JepsenCall& call) {
    const bool builds_values = call.is({"add", "append"});
    return builds_values || extends(call.asked, start) || extends(call.answered, start);
  });
}

// What a failure or the nemesis says need not be EDN.
bool has_a_value_to_read(std::string_view event) {
  return !is_one_of(take_word(event), {":nemesis"}) &&
         !is_one_of(take_word(event), {":fail", ":info"});
}

void read_logged_event(std::string_view text, bool lacks_line_end, std::uint32_t line,
                       JepsenEvents& events) {
  ValuePool& pool = events.pool();
  EdnParser parser{text};
  JepsenEvent event{.process = parser.value(pool)};
  if (is_one_of(event.process.text(), {"nemesis"})) return events.add(event, line);
  event.type = parser.value(pool);
  event.function = parser.value(pool);
  if (!has_a_value_to_read(text)) return events.add(event, line);

  const auto field = after_blanks(parser.rest());
  event.value = parse_logged_value(field, parser.rest().starts_with('\t'), pool);
  event.has_a_set = field.find("#{") != std::string_view::npos;
  if (lacks_line_end && is_bare(field) && field.find_first_of("\t\r") == std::string_view::npos &&
      may_be_cut(event, events)) {
    throw Error{
        "the log ends in the middle of this line, so its value may be cut short. Delete the line, "
        "or if it is whole, end it"};
  }
  events.add(event, line);
}

bool is_jepsen_log(std::string_view preview) {
  preview = after<' ', '\t', '\r', '\n'>(preview);
  return preview.find("jepsen.") != std::string_view::npos ||
         !event_in(preview.substr(0, preview.find('\n'))).empty();
}

Reading read_jepsen_log(Input& input, const ReadOptions& options) {
  JepsenEvents events{options};
  while (const auto line = input.line()) {
    const auto number = input.line_number();
    const auto text = event_in(*line);
    if (hides_an_event(*line, text)) {
      reject_line(number, "an event starts in the middle of it, or is damaged");
    }
    if (text.empty()) continue;
    // No line feed was passed between the line and what is left.
    const bool lacks_line_end = input.preview().data() == line->data() + line->size();
    if (has_a_value_to_read(text)) require_utf8(text, number);
    at_line(number, [&] { read_logged_event(text, lacks_line_end, number, events); });
  }
  return std::move(events).finish();
}

}  // namespace

// In the other formats, such words can stand only in a string or a comment. The search is for
// the word without its colon, since JSON is full of colons.
bool has_a_logged_call(std::string_view text) {
  for (auto at = text.find("invoke"); at != std::string_view::npos; at = text.find("invoke")) {
    text.remove_prefix(text.rfind('\n', at) + 1);
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size());
    auto event = event_in(line);
    if (event.empty() || line.find_first_of("\";") < line.size() - event.size()) continue;
    take_word(event);
    if (take_word(event) == ":invoke") return true;
  }
  return false;
}

Format jepsen_log_format() { return {"jepsen-log", is_jepsen_log, read_jepsen_log}; }

}  // namespace heddle
