#include "traces/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/error.hpp"
#include "base/file.hpp"
#include "base/text.hpp"
#include "core/json_parser.hpp"
#include "traces/history_builder.hpp"
#include "traces/journal/journal.hpp"
#include "traces/journal/recorded.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using namespace journal::recorded;

using journal::text_of;

struct RecordedProcess {
  std::string clock;
  std::vector<Barrier> barriers;
  std::map<std::int32_t, std::string> journals;  // By thread.
};

journal::Cursor cursor_in(const std::string& bytes) {
  return journal::Cursor{std::as_bytes(std::span{bytes})};
}

// Both processes were inside each barrier at one moment, which bounds the offset between their
// clocks there. Away from it, NTP slews each of the two by up to 500 parts in a million.
class Conversion {
 public:
  Conversion(const RecordedProcess& own, const RecordedProcess& reference)
      : own_{own}, reference_{reference} {}

  [[nodiscard]] std::pair<std::int64_t, std::int64_t> range_of(std::int64_t time) const {
    if (own_.clock == reference_.clock) return {time, time};
    const auto shared =
        std::span{own_.barriers}.first(std::min(own_.barriers.size(), reference_.barriers.size()));
    const auto later = static_cast<std::size_t>(
        std::ranges::lower_bound(shared, time, {}, &Barrier::after) - shared.begin());
    std::pair range{std::numeric_limits<std::int64_t>::min(),
                    std::numeric_limits<std::int64_t>::max()};
    for (auto n = std::max<std::size_t>(later, 1) - 1; n < std::min(later + 1, shared.size());
         ++n) {
      const auto [before, after] = shared[n];
      const auto drift = std::max(time - before, after - time) / 1000 + 1;
      range = {std::max(range.first, time + reference_.barriers[n].before - after - drift),
               std::min(range.second, time + reference_.barriers[n].after - before + drift)};
    }
    if (range.first > range.second) throw Error{"the processes did not record the same barriers"};
    return range;
  }

 private:
  const RecordedProcess& own_;
  const RecordedProcess& reference_;
};

std::map<std::int32_t, RecordedProcess> processes_in(const fs::path& folder) {
  std::map<std::int32_t, RecordedProcess> processes;
  for (const auto& file : fs::directory_iterator{folder}) {
    if (file.path().extension() != extension) continue;
    auto bytes = read_file(file);
    auto cursor = cursor_in(bytes);
    journal::Header header{};
    std::memcpy(&header, bytes.data(), std::min(bytes.size(), sizeof header));
    if (cursor.at_end() || !cursor.peek().is<Began>() || header.used > bytes.size()) {
      throw Error{file.path().filename().string() + " is damaged or cut"};
    }
    const auto [rank, thread] = cursor.peek().as<Began>();
    RecordedProcess& process = processes[rank];
    process.clock = text_of(cursor.peek().tail<Began>());
    while (!cursor.at_end()) {
      if (const auto entry = cursor.next(); entry.is<Barrier>())
        process.barriers.push_back(entry.as<Barrier>());
    }
    std::ranges::sort(process.barriers, {}, &Barrier::before);
    process.journals[thread] = std::move(bytes);
  }
  return processes;
}

class RecordedHistory {
 public:
  void add_thread(const std::string& actor, const std::string& bytes, const Conversion& clock) {
    const Value label = pool_.text(actor);
    std::optional<OperationFields> open;
    std::int64_t seq = 0;
    const auto close = [&] {
      if (open) builder_.add(*std::exchange(open, std::nullopt), ++operations_);
    };
    for (auto cursor = cursor_in(bytes); !cursor.at_end();) {
      const auto entry = cursor.next();
      if (entry.is<Called>()) {
        close();
        auto tail = text_of(entry.tail<Called>());
        open = {.op = take(tail), .actor = label};
        open->key = parse("key", take(tail), actor);
        open->arg = parse("arg", take(tail), actor);
        open->call = pool_.integer(clock.range_of(entry.as<Called>().time).first);
      } else if (entry.is<Returned>()) {
        if (!open) throw Error{actor + " recorded a return without a call"};
        open->result = parse("result", text_of(entry.tail<Returned>()), actor);
        open->returned = pool_.integer(clock.range_of(entry.as<Returned>().time).second);
        open->seq = pool_.integer(seq++);
        close();
      }
    }
    close();
  }

  Trace finish() && {
    builder_.finish();
    return std::move(trace_);
  }

 private:
  static std::string_view take(std::string_view& tail) {
    const auto word = tail.substr(0, tail.find('\0'));
    tail.remove_prefix(std::min(word.size() + 1, tail.size()));
    return word;
  }

  // The program gives each value as JSON, or leaves it blank.
  Value parse(const char* name, std::string_view json, const std::string& actor) {
    if (json.find_first_not_of(" \t\r\n") == std::string_view::npos) return {};
    try {
      return parser_.value(json);
    } catch (const Error& error) {
      throw Error{fmt::format("{} recorded the {} '{}', which is not JSON: {}", actor, name,
                              abridged(json), error.what())};
    }
  }

  Trace trace_;
  ValuePool& pool_ = *trace_.values;
  JsonParser parser_{pool_};
  HistoryBuilder builder_{trace_};
  std::uint32_t operations_ = 0;
};

}  // namespace

bool holds_recording(const fs::path& folder) {
  std::error_code no_folder;
  return std::any_of(fs::directory_iterator{folder, no_folder}, {},
                     [](const auto& file) { return file.path().extension() == extension; });
}

Trace read_recording(const fs::path& folder) {
  const auto processes = processes_in(folder);
  const RecordedProcess& reference = processes.begin()->second;
  RecordedHistory history;
  for (const auto& [rank, process] : processes) {
    if (process.clock != reference.clock &&
        (process.barriers.empty() || reference.barriers.empty())) {
      throw Error{
          fmt::format("ranks {} and {} read different clocks; call heddle_record_before_barrier "
                      "and heddle_record_after_barrier around a barrier of all ranks",
                      processes.begin()->first, rank)};
    }
    for (const auto& [thread, bytes] : process.journals) {
      history.add_thread(fmt::format("rank {} thread {}", rank, thread), bytes,
                         {process, reference});
    }
  }
  return std::move(history).finish();
}

}  // namespace heddle
