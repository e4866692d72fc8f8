#include <fmt/format.h>

#include "base/json_writer.hpp"
#include "cli/command.hpp"

namespace heddle::cli {
namespace {

std::string indented(const std::string& text) {
  std::string lines;
  for (const char letter : printable(text.substr(0, text.find_last_not_of('\n') + 1))) {
    lines += letter == '\n' ? "\n    " : std::string{letter};
  }
  return "  " + lines + '\n';
}

void print(const Diagnosis& found, Output& output) {
  JsonObject json;
  json.add("backend", found.backend).add("available", found.facts.has_value());
  if (!found.facts) {
    return output.print(json.add("message", found.cause).add("mend", found.fix).text(),
                        found.backend + ": unavailable\n" + indented(found.cause) +
                            indented("To fix it: " + found.fix));
  }
  auto text = found.backend + ": works\n";
  for (const auto& [name, fact] : *found.facts) text += indented(fmt::format("{}: {}", name, fact));
  output.print(json.add("facts", json_texts(*found.facts)).text(), text);
}

void run_doctor(const Arguments& arguments, Output& output) {
  diagnose_backends(arguments.request(), [&](const Diagnosis& found) {
    print(found, output);
    if (!found.facts && arguments.has("--backend")) output.count(Verdict::unavailable);
  });
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Try each backend, and say how to fix those that do not work here",
          "",
          {{"--backend", "B", "Try only this one, and exit with 4 unless it works"},
           flag::set,
           flag::out},
          run_doctor};
}

}  // namespace heddle::cli
