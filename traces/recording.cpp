#include "traces/recording.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "core/error.hpp"
#include "core/file.hpp"
#include "core/json_writer.hpp"
#include "traces/journal/journal.hpp"
#include "traces/journal/recorded.hpp"
#include "traces/json_parser.hpp"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using namespace journal::recorded;

std::string_view text_of(journal::Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

struct Process {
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
  Conversion(const Process& own, const Process& reference) : own_{own}, reference_{reference} {}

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
  const Process& own_;
  const Process& reference_;
};

std::map<std::int32_t, Process> processes_in(const fs::path& folder) {
  std::map<std::int32_t, Process> processes;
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
    Process& process = processes[rank];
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

class Lines {
 public:
  std::string text;

  void add_thread(const std::string& actor, const std::string& bytes, const Conversion& clock) {
    std::optional<JsonObject> open;
    std::uint64_t seq = 0;
    const auto close = [&] {
      if (open) text.append(std::exchange(open, std::nullopt)->text()).append(1, '\n');
    };
    for (auto cursor = cursor_in(bytes); !cursor.at_end();) {
      const auto entry = cursor.next();
      if (entry.is<Called>()) {
        close();
        auto tail = text_of(entry.tail<Called>());
        open.emplace().add("actor", actor).add("op", take(tail));
        add_value(*open, "key", take(tail), actor);
        add_value(*open, "arg", take(tail), actor);
        open->add("call", clock.range_of(entry.as<Called>().time).first);
      } else if (entry.is<Returned>()) {
        if (!open) throw Error{actor + " recorded a return without a call"};
        add_value(*open, "result", text_of(entry.tail<Returned>()), actor);
        open->add("return", clock.range_of(entry.as<Returned>().time).second).add("seq", seq++);
        close();
      }
    }
    close();
  }

 private:
  static std::string_view take(std::string_view& tail) {
    const auto word = tail.substr(0, tail.find('\0'));
    tail.remove_prefix(std::min(word.size() + 1, tail.size()));
    return word;
  }

  // Parsed first, so that a mistake in one value cannot become other fields.
  void add_value(JsonObject& line, const char* name, std::string_view json,
                 const std::string& actor) {
    if (json.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
    try {
      pool_.clear();
      const auto& fields = parser_.fields(fmt::format(R"({{"value":{}}})", json));
      if (fields.size() != 1) throw Error{"it is more than one value"};
      line.add(name, fields.front().value);
    } catch (const Error& error) {
      throw Error{fmt::format("{} recorded the {} '{}', which is not JSON: {}", actor, name,
                              abridged(json), error.what())};
    }
  }

  ValuePool pool_;
  JsonParser parser_{pool_};
};

}  // namespace

bool holds_recording(const fs::path& folder) {
  std::error_code no_folder;
  return std::any_of(fs::directory_iterator{folder, no_folder}, {},
                     [](const auto& file) { return file.path().extension() == extension; });
}

std::string history_in(const fs::path& folder) {
  const auto processes = processes_in(folder);
  const Process& reference = processes.begin()->second;
  Lines lines;
  for (const auto& [rank, process] : processes) {
    if (process.clock != reference.clock &&
        (process.barriers.empty() || reference.barriers.empty())) {
      throw Error{
          fmt::format("ranks {} and {} read different clocks; call heddle_record_before_barrier "
                      "and heddle_record_after_barrier around a barrier of all ranks",
                      processes.begin()->first, rank)};
    }
    for (const auto& [thread, bytes] : process.journals) {
      lines.add_thread(fmt::format("rank {} thread {}", rank, thread), bytes, {process, reference});
    }
  }
  return std::move(lines.text);
}

}  // namespace heddle
