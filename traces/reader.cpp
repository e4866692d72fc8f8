#include "traces/reader.hpp"

#include <algorithm>

#include "traces/compression.hpp"
#include "traces/history_builder.hpp"
#include "traces/json_parser.hpp"
#include "traces/record.hpp"
#include "traces/run_lines.hpp"

namespace heddle {
namespace {

// A trace's first line holds its scenario, which may have a million operations.
constexpr std::size_t max_line = std::size_t{16} << 20U;
constexpr std::size_t max_header = std::size_t{128} << 20U;

bool has_field(const std::vector<JsonField>& fields, std::string_view name) {
  return std::ranges::any_of(
      fields, [&](const JsonField& field) { return equal_ignoring_case(field.name, name); });
}

template <class Work>
void at_line(std::uint32_t line, Work work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error{fmt::format("line {}: {}", line, error.what())};
  }
}

class Reader {
 public:
  explicit Reader(std::string text) : parser_{std::move(text), *trace_.values} {}

  Trace read() && {
    std::uint32_t number = 0;
    for (auto rest = parser_.text(); !rest.empty();) {
      const auto line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      ++number;
      if (line.find_first_not_of(" \t\r") == std::string_view::npos) continue;
      at_line(number, [&] { read_line(line, number); });
    }
    if (trace_.origin && !ended_) {
      throw Error{
          fmt::format("line {}: the trace lacks its last line, so it is cut short", number)};
    }
    if (!trace_.origin && trace_.operations.empty()) throw Error{"there are no operations in it"};
    history_.finish();
    if (!trace_.origin) return std::move(trace_);

    RunLines run{trace_};
    for (const auto& other : others_) {
      at_line(other.first, [&] { run.add(Record{"line", other.second}); });
    }
    run.finish();
    return std::move(trace_);
  }

 private:
  void read_line(std::string_view line, std::uint32_t number) {
    const bool is_first = !trace_.origin && trace_.operations.empty();
    if (line.size() > (is_first && line.starts_with("{\"heddle\"") ? max_header : max_line)) {
      throw Error{"it is longer than the limit of 16 MiB"};
    }
    if (ended_) throw Error{"it follows the trace's last line"};
    const auto& fields = parser_.fields(line);
    if (has_field(fields, "op")) {
      history_.add(fields, number);
    } else if (has_field(fields, "heddle")) {
      if (!is_first) throw Error{"a trace starts here, in the middle of the file"};
      read_header(Record{"line", parser_.object()}, trace_);
    } else if (!trace_.origin) {
      throw Error{"\"op\" is missing"};
    } else if (has_field(fields, "end")) {
      read_last_line(Record{"line", parser_.object()});
    } else {
      others_.emplace_back(number, parser_.object());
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

  Trace trace_;
  JsonParser parser_;
  HistoryBuilder history_{trace_};
  std::vector<std::pair<std::uint32_t, Value>> others_;  // They may name operations yet to come.
  bool ended_ = false;
};

}  // namespace

Trace parse_trace(std::string bytes, std::uint64_t memory_limit) {
  if (is_compressed(bytes)) bytes = decompress(bytes, memory_limit);
  return Reader{std::move(bytes)}.read();
}

}  // namespace heddle
