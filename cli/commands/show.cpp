#include "cli/command.hpp"
#include "cli/stored.hpp"

namespace heddle::cli {
namespace {

void run(const Arguments& arguments, Output& output) {
  const auto& file = arguments.operands.front();
  const auto detail =
      arguments.has("--all") ? TextStyle::Detail::everything : TextStyle::Detail::excerpt;
  output.attempt([&] { output.report(examine_file(file, arguments), detail); }, file);
}

}  // namespace

Command show_command() {
  return {"show",
          "Print a trace or a history, with its verdict",
          "FILE",
          {{"--all", nullptr, "Every operation and step, not only those that matter"},
           flag::spec,
           flag::property,
           flag::set,
           flag::search_time,
           flag::memory},
          run};
}

}  // namespace heddle::cli
