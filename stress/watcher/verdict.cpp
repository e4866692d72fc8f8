#include "stress/watcher/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdio>

#include "checker/checker.hpp"
#include "core/text.hpp"
#include "traces/calls/merge.hpp"

namespace heddle::watcher {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t addresses_at_once = 4096;

// A line for each: "/path/file.f90:31 (discriminator 2)", or "??:0".
std::vector<std::string> ask_addr2line(const std::string& module,
                                       std::span<const std::uint64_t> offsets) {
  const auto command = fmt::format("addr2line -e {} {:#x} 2>/dev/null", shell_quote(module),
                                   fmt::join(offsets, " "));
  std::vector<std::string> places;
  std::array<char, 8192> line{};
  std::FILE* output = popen(command.c_str(), "re");
  while (output != nullptr && std::fgets(line.data(), line.size(), output) != nullptr) {
    const std::string place = fs::path{line.data()}.filename();
    const auto colon = place.rfind(':');
    const auto number = place.substr(colon + 1, place.find_first_of(" \n", colon) - colon - 1);
    places.push_back(parse_integer<std::uint32_t>(number) > 0U ? place.substr(0, colon + 1) + number
                                                               : "");
  }
  if (output != nullptr) pclose(output);
  places.resize(offsets.size());
  return places;
}

}  // namespace

void look_up(calls::Sites& sites) {
  for (auto& [module, places] : sites) {
    for (auto next = places.begin(); next != places.end();) {
      std::vector<std::uint64_t> offsets;
      for (; next != places.end() && offsets.size() < addresses_at_once; ++next)
        offsets.push_back(next->first);
      const auto found = ask_addr2line(module, offsets);
      for (std::size_t n = 0; n < offsets.size(); ++n) {
        places[offsets[n]] =
            found[n].empty()
                ? fmt::format("{}+{:#x}", fs::path{module}.filename().string(), offsets[n])
                : found[n];
      }
    }
  }
}

Result verdict_on(calls::Job& job, Origin origin, std::vector<Fault> faults) {
  auto& first = job.journals.begin()->second;
  origin.protocol = fs::path{first.modules[1]}.filename();
  origin.route = Route::native;
  origin.backend = watch_backend;
  origin.emulated = false;
  origin.facts["mpi"] = first.library;
  if (const auto gap = job.gap(); !gap.empty()) faults.push_back({Fault::Type::limit, gap});

  Result result{.origin = std::make_shared<const Origin>(std::move(origin)),
                .actors = job.journals.size(),
                .operations = job.calls};
  Checker checker{{}};
  calls::merge(job, result.origin, faults, [&](const Trace& trace) {
    result.finding = checker.check(trace);
    result.trace = trace;
    return result.finding.holds() ? Flow::go_on : Flow::stop;
  });
  if (result.finding.holds()) {
    result.coverage = Coverage::sampled;
    result.finding.message = fmt::format("{} by {} broke no rule.", counted(job.calls, "call"),
                                         counted(job.journals.size(), "rank"));
  }
  if (job.unmatched > 0) {
    result.notes.push_back(
        fmt::format("Neither compared between ranks nor held to a window: {} on communicators that "
                    "watch does not follow.",
                    counted(job.unmatched, "call")));
  }
  return result;
}

}  // namespace heddle::watcher
