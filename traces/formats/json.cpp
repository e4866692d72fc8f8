// JSON objects, one a line, or in an array, or indented one after another. They are heddle's own
// lines, or Jepsen's events.
#include <algorithm>

#include "core/json_parser.hpp"
#include "core/json_record.hpp"
#include "traces/formats/formats.hpp"
#include "traces/formats/jepsen_events.hpp"
#include "traces/formats/plain_line.hpp"
#include "traces/formats/run_lines.hpp"
#include "traces/history_builder.hpp"

namespace heddle {
namespace {

// A trace's first line holds its scenario, which may have a million operations.
constexpr std::size_t max_header = std::size_t{128} << 20U;
constexpr std::size_t short_line = 48;
constexpr const char* spaces = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(spaces), text.size()));
}

bool has_field(const std::vector<JsonField>& fields, std::string_view name) {
  return std::ranges::any_of(
      fields, [&](const JsonField& field) { return equal_ignoring_case(field.name, name); });
}

// The length of the object that starts `text`, judged by its brackets alone.
std::size_t object_length(std::string_view text) {
  if (!text.starts_with('{')) {
    throw Error{fmt::format("expected a JSON object, but found '{}'",
                            abridged(text.substr(0, text.find_first_of("\r\n")), 30))};
  }
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at > max_line) throw Error{"the object is longer than the limit of 16 MiB"};
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      in_string = !in_string;
    } else if (!in_string && text[at] == '{') {
      ++depth;
    } else if (!in_string && text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  throw Error{"the JSON object does not end with '}'; is it cut short?"};
}

bool is_jepsen_event(const std::vector<JsonField>& fields) {
  return has_field(fields, "type") && (has_field(fields, "f") || has_field(fields, "process")) &&
         !(has_field(fields, "op") && has_field(fields, "call"));
}

JepsenEvent jepsen_event(const std::vector<JsonField>& fields) {
  JepsenEvent event;
  for (const auto& [name, value] : fields) {
    Value* place = event.field(name);
    if (place != nullptr && !std::exchange(*place, value).is_absent()) {
      throw Error{fmt::format("\"{}\" is given twice", name)};
    }
  }
  return event;
}

// Its operations.json has Porcupine's operations, and its watch.json has requests and responses.
bool is_etcd_report(const std::vector<JsonField>& fields) {
  return (has_field(fields, "Input") && has_field(fields, "Output")) ||
         (has_field(fields, "Request") && has_field(fields, "Responses"));
}

class Reader {
 public:
  explicit Reader(const ReadOptions& options) : options_{options} {}

  void read_lines(Input& input) {
    trace_.operations.reserve(input.size_hint() / short_line);
    auto longest = input.preview().starts_with("{\"heddle\"") ? max_header : max_line;
    while (const auto line = input.line(std::exchange(longest, max_line))) {
      line_ = input.line_number();
      at_line(line_, [&] {
        if (OperationFields fields;
            !ended_ && !events_ && scan_plain_line(*line, *trace_.values, fields)) {
          history_.add(fields, line_);
        } else if (!trimmed(*line).empty()) {
          read_object(*line);
        }
      });
    }
  }

  void read_spread_objects(std::string_view text) {
    line_ = 1;
    const auto pass = [&](std::size_t length) {
      const auto rest = trimmed(text.substr(length));
      line_ += static_cast<std::uint32_t>(std::count(text.data(), rest.data(), '\n'));
      text = rest;
    };
    const auto take = [&](char sign) {
      const bool is_there = text.starts_with(sign);
      pass(is_there ? 1 : 0);
      return is_there;
    };
    pass(0);
    const bool is_array = take('[');
    while (!text.empty() && !(is_array && text.starts_with(']'))) {
      at_line(line_, [&] {
        const auto length = object_length(text);
        read_object(text.substr(0, length));
        pass(length);
      });
      if (is_array && !take(',')) break;
    }
    if (is_array && !take(']')) {
      reject_line(line_, text.empty() ? "the array does not end with ']'; is it cut short?"
                                      : "expected ',' or ']' after an object");
    }
    if (!text.empty()) reject_line(line_, "more follows the array");
  }

  Reading finish() && {
    if (events_) return std::move(*events_).finish();
    if (trace_.origin && !ended_) {
      reject_line(line_, "the trace lacks its last line, so it is cut short");
    }
    if (!trace_.origin && trace_.operations.empty()) throw Error{"there are no operations in it"};
    history_.finish();
    if (!trace_.origin) return {std::move(trace_)};

    RunLines run{trace_};
    for (const auto& other : others_) {
      at_line(other.first, [&] { run.add(Record{"line", other.second}); });
    }
    run.finish();
    return {std::move(trace_)};
  }

 private:
  void read_object(std::string_view text) {
    if (ended_) throw Error{"it follows the trace's last line"};
    const auto& fields = parser_.fields(text);
    const bool is_first = !events_ && !trace_.origin && trace_.operations.empty();
    if (is_first && is_jepsen_event(fields)) events_.emplace(options_, trace_.values);
    if (events_) {
      events_->add(jepsen_event(fields), line_);
    } else if (has_field(fields, "op")) {
      history_.add(operation_fields(fields), line_);
    } else if (has_field(fields, "heddle")) {
      if (trace_.origin || !trace_.operations.empty()) {
        throw Error{"a trace starts here, in the middle of the file"};
      }
      read_header(Record{"line", parser_.object()}, trace_);
    } else if (!trace_.origin) {
      throw Error{is_etcd_report(fields)
                      ? "it seems to be a report of etcd's robustness tests, or another list of "
                        "Porcupine's operations, which heddle does not check"
                      : "\"op\" is missing"};
    } else if (has_field(fields, "end")) {
      read_last_line(Record{"line", parser_.object()});
    } else {
      others_.emplace_back(line_, parser_.object());
    }
  }

  void read_last_line(const Record& record) {
    ended_ = true;
    const auto stated = record.integer<std::uint64_t>("end");
    if (const auto found = trace_.operations.size() + others_.size(); stated != found) {
      throw Error{fmt::format("it counts {} after the first, but there are {}",
                              counted(stated, "line"), grouped(found))};
    }
  }

  const ReadOptions& options_;
  std::optional<JepsenEvents> events_;  // If that is what the objects are.
  Trace trace_;
  JsonParser parser_{*trace_.values};
  HistoryBuilder history_{trace_};
  std::vector<std::pair<std::uint32_t, Value>> others_;  // They may name operations yet to come.
  std::uint32_t line_ = 0;
  bool ended_ = false;
};

// An EDN map starts with a keyword instead.
bool is_json(std::string_view preview) {
  preview = trimmed(preview);
  preview = trimmed(preview.substr(preview.starts_with('[') ? 1 : 0));
  return preview.starts_with('{') && trimmed(preview.substr(1)).find_first_of(":;#,") != 0;
}

Reading read_json(Input& input, const ReadOptions& options) {
  const auto start = trimmed(input.preview());
  Reader reader{options};
  if (start.starts_with('[') || start.starts_with("{\n") || start.starts_with("{\r\n")) {
    reader.read_spread_objects(input.rest());
  } else {
    reader.read_lines(input);
  }
  return std::move(reader).finish();
}

}  // namespace

Format json_format() { return {"json", is_json, read_json}; }

}  // namespace heddle
