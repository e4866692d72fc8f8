#include "campaign/commands/show.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "report/selection.hpp"

namespace heddle::cli {
namespace {

std::optional<Decimal> timestamp_flag(const Arguments& arguments, const char* flag) {
  const auto given = arguments.text(flag);
  if (!given) return std::nullopt;
  if (auto timestamp = Decimal::parse(*given)) return timestamp;
  throw Error{
      fmt::format("{} takes a timestamp as the file has them, not '{}'", flag, abridged(*given))};
}

Filters filters_of(const Arguments& arguments) {
  Filters filters{arguments.all("--actor"), arguments.all("--key"),
                  timestamp_flag(arguments, "--from"), timestamp_flag(arguments, "--to"),
                  arguments.count("--around", 0)};
  if (filters.from && filters.to && *filters.to < *filters.from) {
    throw Error{"--to is earlier than --from"};
  }
  return filters;
}

void show(const std::string& file, const Arguments& arguments, Output& output) {
  const RunRequest request = arguments.request();
  const Filters filters = filters_of(arguments);
  Result result = show_file(file, request,
                            {arguments.text("--html"), arguments.text("--perfetto"),
                             arguments.all("--source"), output.program()});
  if (!result.trace) return output.report(std::move(result));
  const Trace& trace = *result.trace;
  TextStyle style{.shows_passes = true};
  if (arguments.has("--all")) {
    style.shown = all_of(trace, select(trace, result.finding, filters));
  } else if (!filters.empty()) {
    style.shown = excerpt_of(trace, select(trace, result.finding, filters));
  }
  output.report(std::move(result), std::move(style));
}

void run_show(const Arguments& arguments, Output& output) {
  const auto& file = arguments.operands.front();
  output.attempt([&] { show(file, arguments, output); }, file);
}

}  // namespace

Command show_command() {
  return {"show",
          "Print a trace or a history with its verdict, or make a page of it",
          "FILE",
          {{"--html", "OUT", "Write a page that opens on the failure, and works offline"},
           {"--source", "DIR", "Where the page finds the protocol's source (default: here)"},
           {"--perfetto", "OUT", "Write everything, for Perfetto's viewer"},
           {"--all", nullptr, "Print every operation and step, not only those that matter"},
           {"--actor", "A", "Print this actor's operations; may be repeated"},
           {"--key", "K", "Print the operations on this key; may be repeated"},
           {"--from", "TIME", "Print the operations that had not returned before then"},
           {"--to", "TIME", "Print the operations that had been called by then"},
           {"--around", "N", "Print the witness, and N calls before and after each of its own"},
           flag::format,
           flag::independent,
           flag::spec,
           flag::property,
           flag::set,
           flag::search_time,
           flag::memory},
          run_show,
          false};
}

}  // namespace heddle::cli
