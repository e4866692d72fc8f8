#include "campaign/nightly/cell.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "base/host.hpp"
#include "base/quantity.hpp"
#include "base/random.hpp"
#include "base/text.hpp"
#include "campaign/nightly/logged_run.hpp"
#include "campaign/nightly/stored_json.hpp"
#include "campaign/nightly/summary.hpp"
#include "core/finding.hpp"
#include "core/names.hpp"

namespace heddle::nightly {
namespace {

namespace fs = std::filesystem;

constexpr Seconds time_to_launch{180};
constexpr Seconds time_to_check{90};
constexpr double share_of_a_precedent = 0.25;
constexpr std::size_t room_for_a_result = 1024;  // It takes a whole block.

// One line of --json.
struct Answer {
  std::string json;
  std::optional<Verdict> verdict;
  std::string trace;
};

Answer answer_in(std::string line) {
  try {
    ValuePool pool;
    const Value json = parse_object(line, pool);
    return {std::move(line), enum_named<Verdict>(json.field("verdict").text()),
            text_of(json, json.field("trace").is_absent() ? "file" : "trace")};
  } catch (const Error&) {
    return {};  // A protocol may print too, and a killed process may cut its line.
  }
}

// What follows "--" is a program's own.
Words with_flags(Words words, const Words& flags) {
  words.insert(std::ranges::find(words, "--"), flags.begin(), flags.end());
  return words;
}

Words with_time(const NightlyRun& run, const Cell& cell, const Words& scenarios, Seconds time) {
  return with_flags(with_flags(cell.command, scenarios),
                    {fmt::format("--time={:g}s", time.count()),
                     fmt::format("--seed={}", derive(run.seed, stable_hash(cell.name)) >> 32U)});
}

class CellAttempt {
 public:
  CellAttempt(const NightlyRun& run, std::size_t index, StopToken stop)
      : run_{run}, stop_{stop}, cell_{run.cells.at(index)}, folder_{run.folder_of(index)} {}

  void run(std::optional<std::string>& unsaved) {
    fs::create_directories(folder_);
    fs::remove(folder_ / files::result);
    write_file(folder_ / files::room, std::string(room_for_a_result, ' '));
    Answer answer = salvage();
    Seconds time = cell_.time;
    if (!answer.verdict && fs::exists(folder_ / files::precedent)) {
      const Stopwatch spent;
      answer = run_on({"--scenario=" + (folder_ / files::precedent).string()},
                      share_of_a_precedent * time);
      if (answer.verdict != Verdict::violated) answer = salvage();
      time -= std::min(spent.elapsed(), share_of_a_precedent * time);
    }
    if (!answer.verdict) answer = run_on(cell_.size, time);
    if (!answer.verdict) answer = salvage();
    if (!answer.verdict) return;
    unsaved = answer.json;
    save(answer.json + '\n');
    unsaved.reset();
    make_page(answer);
  }

  void make_page(const Answer& answer) {
    if (answer.verdict != Verdict::violated || answer.trace.empty()) return;
    ask({"show", answer.trace, "--html", folder_ / files::page}, time_to_check);
  }

 private:
  // Into the file that was made for it, since the disk may have filled.
  void save(const std::string& result) const {
    const auto room = folder_ / files::room;
    std::ofstream file{room, std::ios::in | std::ios::binary};
    file << result;
    file.close();
    if (!file) throw system_error("cannot write " + (folder_ / files::result).string());
    fs::resize_file(room, result.size());
    fs::rename(room, folder_ / files::result);
  }

  Answer run_on(const Words& scenarios, Seconds time) {
    return ask(with_flags(with_time(run_, cell_, scenarios, time),
                          {"--out=" + (folder_ / files::traces).string()}),
               longest_time_of(cell_) - time_to_check);
  }

  // A run that was killed may have saved a failure, or left one in its journals. Another run might
  // not meet it again.
  Answer salvage() {
    std::error_code missing;
    if (fs::is_empty(folder_ / files::traces, missing) || missing) return {};
    Answer answer = ask({"check", folder_ / files::traces}, time_to_check);
    return answer.verdict == Verdict::violated ? answer : Answer{};
  }

  // Of several results it gives the gravest.
  Answer ask(Words words, Seconds limit) {
    if (stop_.requested()) return {};
    words.insert(words.begin(), own_binary());
    words = with_flags(std::move(words), {"--json"});
    note("$ " + shell_line(words));
    const Captured exit = run_logged(words, folder_ / files::log, {limit, stop_});
    Answer answer;
    std::istringstream lines{exit.output};
    for (std::string line; answer.verdict != Verdict::violated && std::getline(lines, line);) {
      Answer one = answer_in(line);
      if (one.verdict &&
          worse(answer.verdict.value_or(Verdict::holds), *one.verdict) == one.verdict) {
        answer = std::move(one);
      }
    }
    if (!answer.verdict || exit.was_late)
      note(fmt::format("heddle {} {}.", words[1], describe(exit)));
    return answer;
  }

  void note(const std::string& line) const {
    std::ofstream{folder_ / files::log, std::ios::app} << line << '\n';
  }

  const NightlyRun& run_;
  StopToken stop_;
  const Cell& cell_;
  fs::path folder_;
};

}  // namespace

std::string hash_of(const std::string& bytes) {
  return fmt::format("{:016x}", std::hash<std::string>{}(bytes));
}

void require_same_binary(const NightlyRun& run) {
  if (hash_of(read_file(own_binary())) == run.binary_hash) return;
  throw Error{fmt::format("{} is not the binary that began {}; start a new nightly run",
                          own_binary().string(), run.name())};
}

Words command_of(const NightlyRun& run, std::size_t cell) {
  return with_time(run, run.cells[cell], run.cells[cell].size, run.cells[cell].time);
}

Seconds longest_time_of(const Cell& cell) {
  constexpr std::string_view flag = "--shrink-time=";
  Seconds shrinking{};
  for (const auto& word : cell.command) {
    if (word.starts_with(flag))
      shrinking = parse_duration(word.substr(flag.size())).value_or(shrinking);
  }
  return cell.time + 2 * shrinking + time_to_launch + time_to_check;
}

bool is_finished(const NightlyRun& run, std::size_t cell) {
  const auto file = run.folder_of(cell) / files::result;
  if (!fs::exists(file)) return false;
  const Verdict verdict = answer_in(read_file(file)).verdict.value_or(Verdict::error);
  return verdict == Verdict::holds || verdict == Verdict::violated;
}

void make_pages(const NightlyRun& run, StopToken stop) {
  for (std::size_t cell = 0; cell < run.cells.size(); ++cell) {
    const CellReport report = report_on(run, cell);
    if (report.kind.empty() || report.trace.empty() || !report.page.empty()) continue;
    CellAttempt{run, cell, stop}.make_page({"", Verdict::violated, run.folder / report.trace});
  }
}

void run_cell(const NightlyRun& run, std::size_t cell, StopToken stop,
              std::optional<std::string>& unsaved) {
  if (is_finished(run, cell)) return;
  require_same_binary(run);
  CellAttempt{run, cell, stop}.run(unsaved);
}

}  // namespace heddle::nightly
