// The histories of Jepsen and Knossos, and Porcupine's kv logs: EDN maps, bare or in one list.
#include <fmt/format.h>

#include "base/text.hpp"
#include "core/json_parser.hpp"
#include "traces/formats/edn_parser.hpp"
#include "traces/formats/formats.hpp"
#include "traces/formats/jepsen_events.hpp"

namespace heddle {
namespace {

JepsenEvent read_event(EdnParser& parser, ValuePool& pool) {
  if (!parser.take('{')) {
    throw Error{parser.at_end() ? "the list of events does not end; is it cut short?"
                                : "expected an event, such as {:process 0, :type :invoke, ...}"};
  }
  JepsenEvent event;
  while (!parser.take('}')) {
    const auto name = parser.keyword();
    if (name.empty()) parser.skip_value();
    Value* place = event.field(name);
    const auto sets_before = parser.sets_read();
    if (place == nullptr) {
      parser.skip_value();
    } else if (!std::exchange(*place, parser.value(pool)).is_absent()) {
      throw Error{fmt::format(":{} is given twice", name)};
    }
    if (place == &event.value) event.has_a_set = parser.sets_read() > sets_before;
  }
  return event;
}

// JSON has no keyword after its first brace, and starts with no comment, tag or parenthesis. A log
// may start with a keyword, but has no brace before it.
bool is_edn(std::string_view preview) {
  const auto at = preview.find_first_not_of("[{ ,\t\r\n");
  if (at == std::string_view::npos) return false;
  if (preview[at] == ':') return preview.find('{') < at;
  return std::string_view{";#("}.find(preview[at]) != std::string_view::npos;
}

Reading read_edn(Input& input, const ReadOptions& options) {
  const auto text = input.rest();
  require_utf8(text, 1);
  EdnParser parser{text};
  JepsenEvents events{options};
  std::uint32_t line = 0;  // Of the event that is being read.
  try {
    const char closer = parser.take('[') ? ']' : parser.take('(') ? ')' : '\0';
    while (closer != '\0' ? !parser.take(closer) : parser.peek() != '\0') {
      line = parser.line();
      events.add(read_event(parser, events.pool()), line);
      line = 0;
    }
    parser.peek();
    if (!parser.at_end()) throw Error{"more follows the events"};
  } catch (const Error& error) {
    reject_line(line != 0 ? line : parser.line(), error.what());
  }
  return std::move(events).finish();
}

}  // namespace

Format edn_format() { return {"edn", is_edn, read_edn}; }

}  // namespace heddle
