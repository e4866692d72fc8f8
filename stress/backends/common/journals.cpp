#include "stress/backends/common/journals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/build.hpp"
#include "base/error.hpp"
#include "base/file.hpp"
#include "runtime/calls.hpp"
#include "runtime/registry.hpp"
#include "stress/backends/common/round_reader.hpp"

namespace heddle::common {
namespace {

// Whether each actor has met a fault, or has made all the operations that it should have by now.
bool accounts_for_all(const Trace& trace) {
  const Scenario& scenario = trace.scenario;
  std::vector<std::size_t> returned(trace.ranks.size());
  for (const Operation& one : trace.operations)
    returned[number(one.actor)] += one.pending() ? 0 : 1;
  if (returned.front() < scenario.before.size()) return true;
  returned.front() -= scenario.before.size();
  for (const Fault& fault : trace.faults) {
    for (const auto index : fault.operations) {
      returned[number(trace.operations[index].actor)] = Scenario::max_operations;
    }
  }
  for (std::size_t n = 0; n < std::min(scenario.actors.size(), returned.size()); ++n) {
    if (returned[n] < scenario.actors[n].size()) return false;
  }
  return true;
}

// A native protocol waits for the other ranks inside its own calls of MPI.
void excuse_native_hangs(Trace& trace) {
  if (trace.ranks.empty() || accounts_for_all(trace)) return;
  for (Fault& fault : trace.faults) {
    if (fault.type != Fault::Type::hang) continue;
    fault.type = Fault::Type::killed;
    fault.message += ", but may have waited for a rank that was stopped or stalled";
  }
}

}  // namespace

Journals::Journals(const BatchRequest& request)
    : request_{request},
      sources_(request.numbers.workers),
      ranks_(request.numbers.workers),
      round_{request.numbers.first_round} {
  for (std::uint32_t worker = 0; worker < sources_.size(); ++worker) survey(worker);
}

// A worker that died early has no journal, or still has that of the slice before.
void Journals::survey(std::uint32_t worker) {
  Source& source = sources_[worker];
  const auto path = journal_path(request_.folder, worker);
  if (std::filesystem::exists(path)) source.bytes = read_file(path);
  journal::Cursor cursor{bytes_of(source.bytes)};
  if (cursor.at_end() || !cursor.peek().is<Joined>()) return;
  if (cursor.peek().as<Joined>().slice != request_.numbers.slice) return;
  const auto host = text_of(cursor.next().tail<Joined>());
  source.cursor = cursor;

  std::optional<ClockReading> first;
  std::optional<ClockReading> second;
  Time last{};
  while (!cursor.at_end()) {
    const auto entry = cursor.next();
    if (entry.is<RoundEnded>()) ++source.whole_rounds;
    if (entry.is<Text>()) source.texts.push_back(text_of(entry.tail<Text>()));
    if (entry.is<ClockRead>()) (first ? second : first) = entry.as<ClockRead>().reading;
    if (entry.is<Called>()) last = entry.as<Called>().time;
    if (entry.is<Returned>()) last = entry.as<Returned>().time;
    if (entry.is<Fact>() && worker == 0) {
      const auto both = text_of(entry.tail<Fact>());
      facts_.emplace(both.substr(0, both.find('\0')), both.substr(both.find('\0') + 1));
    }
  }
  if (first) ranks_[worker] = place_clock(*first, second, last);
  ranks_[worker].host = host;
}

bool Journals::read_whole_round(Subject& subject, Trace& trace) {
  const auto has_it = [&](const Source& source) { return source.whole_rounds > rounds_read_; };
  if (!request_.has_round(round_) || !std::ranges::all_of(sources_, has_it)) return false;
  read_round(subject, trace);
  return true;
}

bool Journals::read_last_round(Subject& subject, Trace& trace) {
  if (!request_.has_round(round_)) return false;
  read_round(subject, trace);
  trace.memory.clear();
  if (subject.protocol().route == Route::native) excuse_native_hangs(trace);
  // The checker then holds nothing against the history, of which a part may be lost.
  trace.faults.push_back({.type = Fault::Type::killed,
                          .message = "The workers ended in the middle of a round",
                          .time = Time::never});
  return true;
}

void Journals::read_round(Subject& subject, Trace& trace) {
  const Instance& instance = subject.prepare(trace, request_.scenario_of(round_));
  trace.is_held_back = subject.protocol().route == Route::remote && request_.holds_back(round_);
  trace.delay_pattern = request_.delay_pattern_of(round_);
  trace.round_seed = request_.seed_of(round_++);
  ++rounds_read_;
  trace.has_steps = request_.numbers.steps;
  trace.ranks = ranks_;
  trace.memory.resize(instance.layout->size());
  for (std::uint32_t worker = 0; worker < sources_.size(); ++worker) {
    if (auto& source = sources_[worker]; source.cursor) {
      RoundReader{trace, subject.protocol(), Actor{worker}, source.texts}.read(*source.cursor);
    }
  }
  std::ranges::stable_sort(trace.marks, {}, &Mark::time);
  for (Fault& fault : trace.faults) fault.patience = request_.numbers.patience;
}

bool holds_journals(const std::filesystem::path& folder) {
  std::error_code unreadable;
  return std::filesystem::is_regular_file(request_path(folder), unreadable);
}

void recover_journals(const std::filesystem::path& folder, const TraceSink& sink) {
  BatchRequest request = parse_request(read_file(request_path(folder)));
  request.folder = folder;
  const auto* protocol = find_protocol(request.origin.protocol);
  if (protocol == nullptr || request.origin.facts["commit"] != build_commit()) {
    throw Unavailable{
        fmt::format("only the build of heddle that wrote these journals reads them: "
                    "commit {}, with protocol {}",
                    request.origin.facts["commit"], request.origin.protocol)};
  }
  for (const Scenario& scenario : request.scenarios) validate(scenario, *protocol);

  Subject subject{*protocol, request.origin};
  Journals journals{request};
  Trace trace;
  while (journals.read_whole_round(subject, trace)) {
    if (sink(trace) == Flow::stop) return;
  }
  if (journals.read_last_round(subject, trace)) sink(trace);
}

}  // namespace heddle::common
