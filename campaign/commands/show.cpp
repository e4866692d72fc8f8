#include "campaign/commands/show.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/host.hpp"
#include "campaign/criteria.hpp"
#include "campaign/nightly/folder.hpp"
#include "campaign/stored.hpp"
#include "checker/examine.hpp"
#include "report/html.hpp"
#include "report/perfetto.hpp"
#include "runtime/registry.hpp"
#include "runtime/subject.hpp"

namespace heddle {
namespace {

void refuse_to_overwrite(const std::string& file, const Exports& exports) {
  if (exports.html && exports.html == exports.perfetto) {
    throw Error{"--html and --perfetto name one file"};
  }
  for (const auto& [flag, out] :
       {std::pair{"--html", exports.html}, {"--perfetto", exports.perfetto}}) {
    std::error_code missing;
    if (std::filesystem::equivalent(file, out.value_or(""), missing)) {
      throw Error{fmt::format("{} would overwrite the file that is shown", flag)};
    }
  }
}

// A trace has no first values, but this binary's protocol has, if it still has the trace's layout.
std::vector<std::byte> first_values(const Trace& trace) {
  const auto* protocol = trace.origin ? find_protocol(trace.origin->protocol) : nullptr;
  if (protocol == nullptr || trace.steps.empty()) return {};
  try {
    Subject subject{*protocol, *trace.origin};
    const Layout& layout = *subject.instance(trace.scenario).layout;
    const auto is_alike = [](const detail::Region& a, const detail::Region& b) {
      return a.name == b.name && a.stride == b.stride && a.count == b.count && a.shares == b.shares;
    };
    if (!std::ranges::equal(layout.regions(), trace.layout->regions(), is_alike)) return {};
    return {layout.image().begin(), layout.image().end()};
  } catch (const std::exception&) {
    return {};  // The protocol no longer takes the trace's settings.
  }
}

// A full disk must not cost a violation. A path that is wrong is an error all the same.
void write_export(Result& result, const std::filesystem::path& out, const std::string& bytes) {
  try {
    write_file(out, bytes);
  } catch (const Error& error) {
    const bool is_wrong =
        is_directory(out) || access((absolute(out).parent_path() / "").c_str(), W_OK) != 0;
    if (is_wrong || !result.finding.violated()) throw;
    result.notes.push_back(fmt::format("The export was not saved: {}.", error.what()));
  }
}

}  // namespace

// A binary in build/bin finds its project, and an installed one the shipped protocols.
Folders source_folders(Folders first) {
  const auto prefix = own_prefix();
  first.insert(first.end(), {".", prefix / "share/heddle", prefix.parent_path()});
  return first;
}

Result show_file(const std::string& file, const RunRequest& request, const Exports& exports) {
  refuse_to_overwrite(file, exports);
  Result result = examine_file(file, request);
  if (!result.trace) return result;
  if (exports.html) {
    PageOptions options{.sources = source_folders({exports.sources.begin(), exports.sources.end()}),
                        .program = exports.program,
                        .initial = first_values(*result.trace),
                        .in_nightly_run = nightly::path_within_run(file, *exports.html)};
    if (result.finding.holds()) {
      options.linearization = linearization_of(*result.trace, criteria_for(*result.trace, request));
    }
    write_export(result, *exports.html, result_html(result, options));
  }
  if (exports.perfetto) write_export(result, *exports.perfetto, result_perfetto(result));
  return result;
}

}  // namespace heddle
