#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/run.hpp"
#include "cli/runners.hpp"
#include "core/error.hpp"
#include "core/json_writer.hpp"
#include "core/settings.hpp"

namespace heddle::cli {
namespace {

std::string indented(const std::string& text) {
  std::string lines;
  for (const char letter : printable(text.substr(0, text.find_last_not_of('\n') + 1))) {
    lines += letter == '\n' ? "\n    " : std::string{letter};
  }
  return "  " + lines + '\n';
}

// Returns whether it works.
bool diagnose(const Backend& backend, const Settings& settings, const BackendOptions& options,
              Output& output) {
  JsonObject json;
  json.add("backend", backend.name);
  try {
    const Facts facts = backend.diagnose(settings, options);
    auto text = backend.name + ": works\n";
    for (const auto& [name, fact] : facts) text += indented(fmt::format("{}: {}", name, fact));
    output.print(json.add("available", true).add("facts", json_texts(facts)).text(), text);
    return true;
  } catch (const Unavailable& error) {
    json.add("available", false).add("message", error.what()).add("mend", backend.mend);
    output.print(json.text(), backend.name + ": unavailable\n" + indented(error.what()) +
                                  indented("To mend it: " + backend.mend));
    return false;
  }
}

void run(const Arguments& arguments, Output& output) {
  catch_interrupts();
  const auto asked = arguments.text("--backend");
  const auto tried = asked ? std::vector{backend_named(*asked)} : backends();
  std::vector<Parameter> parameters;
  for (const Backend& backend : tried) {
    if (served_as_worker(backend)) return;
    std::ranges::copy(backend.parameters, std::back_inserter(parameters));
  }
  // Two backends may each have a parameter of one name.
  std::vector<Settings> settings;
  settings.reserve(tried.size());
  for (const Backend& backend : tried) {
    const auto& own = backend.parameters;
    settings.push_back(resolve(own, {}, narrowed(arguments, own, parameters).settings()));
  }
  const BackendOptions options{.out = out_folder(arguments)};
  for (std::size_t n = 0; n < tried.size(); ++n) {
    if (!diagnose(tried[n], settings[n], options, output) && asked)
      output.count(Verdict::unavailable);
  }
}

}  // namespace

Command doctor_command() {
  return {"doctor",
          "Try each backend, and say how to mend those that do not work here",
          "",
          {{"--backend", "B", "Try only this one, and exit with 4 unless it works"},
           flag::set,
           flag::out},
          run};
}

}  // namespace heddle::cli
