#include "report/perfetto.hpp"

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <set>

#include "base/json_writer.hpp"
#include "report/step_text.hpp"
#include "report/window.hpp"

namespace heddle {
namespace {

// The format counts in microseconds.
std::string micros(std::uint64_t nanos) {
  return fmt::format("{}.{:03}", nanos / 1000, nanos % 1000);
}

// Each actor is a process. The viewer drops slices that overlap on one thread, so an actor whose
// operations do gets several.
class Exporter {
 public:
  explicit Exporter(const Result& result)
      : trace_{*result.trace}, threads_(trace_.operations.size()) {
    std::vector<std::uint32_t> by_call(trace_.operations.size());
    std::iota(by_call.begin(), by_call.end(), 0);
    std::ranges::stable_sort(by_call, {},
                             [&](std::uint32_t i) { return trace_.operations[i].called; });
    find_extent();
    const std::set<std::uint32_t> witness{result.finding.witness.begin(),
                                          result.finding.witness.end()};
    for (const auto index : by_call) add_operation(index, witness.contains(index));
    for (const Step& step : trace_.steps) {
      add_instant("step", step.operation, moment_of(step), describe(trace_, step), step.site);
    }
    for (const Mark& mark : trace_.marks) {
      add_instant("mark", mark.operation, mark.time, fmt::format("{} = {}", mark.name, mark.value),
                  {});
    }
    for (const Fault& fault : trace_.faults) {
      if (fault.operations.empty()) continue;
      add_instant("fault", fault.operations.front(), std::min(fault.time, last_), fault.message,
                  fault.site);
    }
  }

  std::string text() && { return std::move(text_) + "\n]}\n"; }

 private:
  void find_extent() {
    const auto note = [&](Time time) {
      if (time == Time::never) return;
      first_ = std::min(first_, time);
      last_ = std::max(last_, time);
    };
    for (const Operation& operation : trace_.operations) {
      note(operation.called);
      note(operation.returned);
    }
    for (const Step& step : trace_.steps) note(moment_of(step));
    for (const Fault& fault : trace_.faults) note(fault.time);
  }

  void add(const JsonObject& event) {
    text_.append(text_.back() == '[' ? "\n" : ",\n").append(event.text());
  }

  [[nodiscard]] JsonObject event(const char* phase, std::uint32_t operation, Time time) const {
    JsonObject json;
    json.add("ph", phase).add("pid", number(trace_.operations[operation].actor) + 1);
    return json.add("tid", threads_[operation]).raw("ts", micros(distance(first_, time)));
  }

  void add_operation(std::uint32_t index, bool is_witness) {
    const Operation& operation = trace_.operations[index];
    auto& busy_until = lanes_[operation.actor];
    const bool is_first = busy_until.empty();
    const bool has_room = !is_first && busy_until.begin()->first <= operation.called;
    threads_[index] = has_room ? busy_until.extract(busy_until.begin()).mapped() : ++thread_count_;
    busy_until.emplace(operation.returned, threads_[index]);
    if (is_first) {
      add(event("M", index, first_)
              .add("name", "process_name")
              .add("args", JsonObject{}.add("name", describe(trace_, operation.actor))));
    }
    JsonObject args;
    args.add("id", operation.id.json()).add("call", timestamp_text(trace_, operation.called));
    args.add("return", operation.pending() ? "never" : timestamp_text(trace_, operation.returned));
    add(event("X", index, operation.called)
            .raw("dur", micros(distance(operation.called, std::min(operation.returned, last_))))
            .add("cat", is_witness ? "witness" : "operation")
            .add("name", describe(trace_, operation))
            .add("args", args));
  }

  void add_instant(const char* category, std::uint32_t operation, Time time,
                   const std::string& name, Site site) {
    add(event("i", operation, time)
            .add("s", "t")
            .add("cat", category)
            .add("name", name)
            .add("args", JsonObject{}.add_if_any("source", describe(site))));
  }

  const Trace& trace_;
  Time first_ = Time::never;
  Time last_{std::numeric_limits<std::int64_t>::min()};
  std::vector<std::uint32_t> threads_;      // Of each operation.
  std::uint32_t thread_count_ = 1'000'000;  // Apart from the numbers of processes.
  std::map<Actor, std::multimap<Time, std::uint32_t>> lanes_;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
};

}  // namespace

std::string result_perfetto(const Result& result) { return Exporter{result}.text(); }

}  // namespace heddle
