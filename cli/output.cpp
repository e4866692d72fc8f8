#include "cli/output.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.hpp"
#include "campaign/attempt.hpp"
#include "cli/interrupts.hpp"
#include "core/names.hpp"
#include "report/json.hpp"

namespace heddle::cli {
namespace {

// COLUMNS overrules the terminal, as POSIX has it.
std::optional<std::size_t> terminal_width() {
  const char* columns = std::getenv("COLUMNS");
  auto width = parse_integer<std::uint16_t>(columns == nullptr ? "" : columns).value_or(0);
  if (winsize size{}; width == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
    width = size.ws_col;
  return width == 0 ? std::nullopt : std::optional{std::max<std::size_t>(width, 40)};
}

}  // namespace

Output::Output(std::string program, bool as_json)
    : program_{std::move(program)}, as_json_{as_json} {}

bool Output::has_colour() {
  return isatty(STDOUT_FILENO) != 0 && std::getenv("NO_COLOR") == nullptr;
}

void Output::report(Result result, TextStyle style) {
  const auto since = std::exchange(since_result_, {}).elapsed();
  if (result.seconds == 0) result.seconds = since.count();
  count(result.finding.verdict);
  if (auto cause = interrupt_cause();
      !cause.empty() && result.finding.verdict == Verdict::inconclusive) {
    result.notes.push_back(std::move(cause));
  }
  if (as_json_) return print(result_json(result), "");
  style.colour = has_colour();
  style.width = terminal_width().value_or(style.width);
  style.program = program_;
  style.repair = repair_words(result);
  const auto text = result_text(result, style);
  const bool is_long = std::ranges::count(text, '\n') > 1;
  print("", (std::exchange(needs_gap_, is_long) ? "\n" : "") + text);
}

void Output::print(const std::string& json, const std::string& text) {
  put(stdout, !as_json_ ? text : json.empty() ? "" : json + '\n');
}

void Output::attempt(const std::function<void()>& work, const std::string& file) {
  const auto failure = heddle::attempt(work, interrupt_token(), file);
  if (!failure) return;
  if (as_json_) return report(*failure);
  const Finding& finding = failure->finding;
  count(finding.verdict);
  const auto cause = interrupt_cause();
  put(stderr, fmt::format("heddle: {}: {}{}{}\n", name_of(finding.verdict),
                          printable(finding.message), cause.empty() ? "" : " ", cause));
}

ProgressSink Output::progress(const char* noun) {
  if (isatty(STDERR_FILENO) == 0) return {};
  progress_.emplace(noun);
  return [this](const Progress& progress) { progress_->update(progress); };
}

// A closed pipe or a full disk must not change the exit code, which is the verdict.
void Output::put(std::FILE* stream, const std::string& text) {
  const auto hidden = progress_ ? progress_->hide() : std::unique_lock<std::mutex>{};
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

}  // namespace heddle::cli
