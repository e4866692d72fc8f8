// heddle's own fields as a table (RFC 4180), under a header that names them. A cell holds JSON, or
// else is a text. An empty one is left out, but exporters write a result of null that way too.
//
// No library for CSV is in both Debian 12 and conda-forge, so the rows are split here.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "core/json_parser.hpp"
#include "traces/formats/formats.hpp"
#include "traces/history_builder.hpp"

namespace heddle {
namespace {

using Cells = std::vector<std::string>;

// Splits the lines of one row into its cells.
class CsvRow {
 public:
  explicit CsvRow(char separator) : separator_{separator} {}

  // Gives whether the row is whole. If not, a quoted cell goes on in the next line.
  bool add_line(std::string_view line) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (is_quoted_) {
      cells_.back() += '\n';
    } else {
      cells_.assign(1, "");
    }
    for (std::size_t at = 0; at < line.size(); ++at) {
      std::string& cell = cells_.back();
      if (is_quoted_ && line.substr(at).starts_with("\"\"")) {
        cell += line[at++];
      } else if (line[at] == '"' && (is_quoted_ || cell.empty())) {
        is_quoted_ = !is_quoted_;
        quoted_length_ = cell.size();
      } else if (!is_quoted_ && line[at] == separator_) {
        end_cell();
        cells_.emplace_back();
      } else if (is_quoted_ || !cell.empty() || line[at] != ' ') {
        cell += line[at];
      }
    }
    if (!is_quoted_) end_cell();
    return !is_quoted_;
  }

  [[nodiscard]] const Cells& cells() const { return cells_; }

 private:
  // Blanks around a cell only line up the columns, unless they are within its quotes.
  void end_cell() {
    std::string& cell = cells_.back();
    cell.erase(std::max(cell.find_last_not_of(" \t") + 1, std::exchange(quoted_length_, 0)));
  }

  char separator_;
  Cells cells_;
  std::size_t quoted_length_ = 0;
  bool is_quoted_ = false;
};

std::string_view unpadded(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_not_of(" \t"), cell.size()));
  return cell.substr(0, cell.find_last_not_of(" \t") + 1);
}

struct CsvHeader {
  char separator;
  Cells cells;
};

// It names two of the fields that every operation has, so that a missing third can be pointed out.
std::optional<CsvHeader> header_in(std::string_view line) {
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvRow row{separator};
    if (!row.add_line(line)) continue;
    const auto has = [&](const char* field) {
      return std::ranges::any_of(row.cells(), [&](const std::string& name) {
        return equal_ignoring_case(unpadded(name), field);
      });
    };
    if (std::ranges::count_if(std::array{"actor", "op", "call"}, has) >= 2) {
      return CsvHeader{separator, row.cells()};
    }
  }
  return std::nullopt;
}

// A title and notes may stand above the header.
bool is_csv(std::string_view preview) {
  constexpr int most_lines = 20;
  for (int n = 0; n < most_lines && !preview.empty(); ++n) {
    const auto line = preview.substr(0, preview.find('\n'));
    if (header_in(line)) return true;
    preview.remove_prefix(std::min(line.size() + 1, preview.size()));
  }
  return false;
}

// Where the comma is the decimal sign, a spreadsheet may save 1500 as 1.500. Read as 1.5, that
// would come before a timestamp of 900.
class ThousandsPoints {
 public:
  void see(std::string_view timestamp, std::uint32_t line) {
    const auto point = timestamp.find('.');
    const bool is_whole = point == std::string_view::npos;
    if (is_whole && timestamp.size() <= 3) {
      has_small_ = true;
    } else if (is_whole || point > 3 || timestamp.size() != point + 4 || timestamp[0] == '0') {
      is_ruled_out_ = true;
    } else if (line_ == 0) {
      example_ = timestamp;
      line_ = line;
    }
  }

  void refuse_if_doubtful() const {
    if (line_ == 0 || !has_small_ || is_ruled_out_) return;
    reject_line(line_,
                fmt::format("the point in {} could mark thousands or decimals. Leave it out, "
                            "or if it marks decimals, separate the cells by commas",
                            example_));
  }

 private:
  std::string example_;
  std::uint32_t line_ = 0;
  bool has_small_ = false;
  bool is_ruled_out_ = false;
};

class CsvReader {
 public:
  explicit CsvReader(const CsvHeader& header)
      : header_{header.cells}, has_commas_{header.separator == ','} {
    for (const auto& cell : header_) names_.emplace_back(unpadded(cell));
  }

  void add(const Cells& cells, std::uint32_t line) {
    if (cells == header_ || std::ranges::all_of(cells, &std::string::empty)) return;
    const auto spare = std::span{cells}.subspan(std::min(cells.size(), names_.size()));
    if (cells.size() < names_.size() || !std::ranges::all_of(spare, &std::string::empty)) {
      throw Error{fmt::format(
          "it has {}, but the header has {}{}", counted(cells.size(), "cell"), names_.size(),
          spare.empty() ? "" : "; put a cell with separators in double quotes")};
    }
    fields_.clear();
    for (std::size_t n = 0; n < names_.size(); ++n) {
      if (!cells[n].empty()) {
        fields_.push_back({names_[n], value_of(names_[n], cells[n])});
        const bool is_timestamp =
            equal_ignoring_case(names_[n], "call") || equal_ignoring_case(names_[n], "return");
        if (is_timestamp && !fields_.back().value.is_null()) points_.see(unpadded(cells[n]), line);
      } else if (equal_ignoring_case(names_[n], "return") ||
                 equal_ignoring_case(names_[n], "result")) {
        fields_.push_back({names_[n], Value::null()});
      }
    }
    history_.add(operation_fields(fields_), line);
  }

  Trace finish() && {
    if (trace_.operations.empty()) throw Error{"there are no operations in it"};
    if (!has_commas_) points_.refuse_if_doubtful();
    history_.finish();
    return std::move(trace_);
  }

 private:
  // Only a text keeps the blanks within its quotes.
  Value value_of(std::string_view name, const std::string& padded) {
    ValuePool& pool = *trace_.values;
    const std::string cell{unpadded(padded)};
    if (equal_ignoring_case(name, "op")) return pool.text(cell);
    if (const auto integer = parse_integer<std::int64_t>(cell)) return pool.integer(*integer);
    if (const auto number = Decimal::parse(cell)) return pool.number(*number);
    if (cell == "None" || cell == "nil") return Value::null();  // As Python and Clojure print it.
    // Spreadsheets save these in capitals.
    if (equal_ignoring_case(cell, "null")) return Value::null();
    if (equal_ignoring_case(cell, "true")) return Value::of(true);
    if (equal_ignoring_case(cell, "false")) return Value::of(false);
    const bool is_json = cell.find_first_of("[{\"") == 0 && is_operation_field(name);
    return is_json ? parser_.value(cell) : pool.text(padded);
  }

  Cells header_;
  bool has_commas_;
  Cells names_;
  ThousandsPoints points_;
  Trace trace_;
  JsonParser parser_{*trace_.values};
  HistoryBuilder history_{trace_};
  std::vector<JsonField> fields_;
};

Reading read_csv(Input& input, const ReadOptions& /*options*/) {
  std::optional<CsvHeader> header;
  while (!header) {
    const auto line = input.line();
    if (!line) throw Error{"it has no header, such as actor,op,arg,result,call,return"};
    header = header_in(*line);
  }
  CsvRow row{header->separator};
  CsvReader reader{*header};
  std::uint32_t first_line = 0;  // Of a row that is not yet whole.
  std::size_t bytes = 0;
  while (const auto line = input.line()) {
    require_utf8(*line, input.line_number());
    if (first_line == 0) first_line = input.line_number();
    bytes += line->size() + 1;
    if (bytes > max_line) reject_line(first_line, "the row is longer than the limit of 16 MiB");
    if (!row.add_line(*line)) continue;
    at_line(first_line, [&] { reader.add(row.cells(), first_line); });
    first_line = 0;
    bytes = 0;
  }
  if (first_line != 0) reject_line(first_line, "a quoted cell does not end; is it cut short?");
  return {std::move(reader).finish()};
}

}  // namespace

Format csv_format() { return {"csv", is_csv, read_csv}; }

}  // namespace heddle
