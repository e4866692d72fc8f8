#include "report/page_steps.hpp"

#include <fmt/format.h>

#include <map>

#include "core/action.hpp"
#include "report/pieces.hpp"
#include "report/step_text.hpp"
#include "report/timeline.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_words_of_a_step = 32;
constexpr std::size_t most_touches = 8000;
constexpr std::size_t most_sites = 200;
constexpr std::size_t longest_fault = 120;

std::string source_json(Site site, const Folders& folders) {
  const auto [first, lines] = quote(site, folders);
  JsonObject json;
  json.add("name", abridged(describe(site))).add("line", site.line).add("first", first);
  return json.raw("lines", json_array(lines, json_quote)).text();
}

class StepWriter {
 public:
  StepWriter(const Trace& trace, const Window& window, const Axis& axis, const Folders& folders)
      : trace_{trace}, axis_{axis}, folders_{folders} {
    for (const auto index : window.operations) shown_.emplace(index, shown_.size());
    for (const auto index : window.steps) add(trace.steps[index]);
    for (const Mark& mark : trace.marks) {
      if (rows_.size() > 2 * window.steps.size() + most_sites || !shown_.contains(mark.operation))
        continue;
      add_row(mark.operation, mark.time,
              fmt::format("mark {} = {}", abridged(mark.name), mark.value), {});
    }
    for (const Fault& fault : trace.faults) {
      if (fault.operations.empty() || !shown_.contains(fault.operations.front())) continue;
      add_row(fault.operations.front(), fault.time,
              fault.message.size() > longest_fault ? ending_of(fault) : fault.message, fault.site)
          .add("fault", true);
    }
  }

  void write(JsonObject& data) const {
    data.raw("steps", json_array(rows_, [](const auto& row) { return row.second.text(); }));
    data.raw("cells", json_array(cells_, [&](const auto& cell) {
               const auto owner = trace_.layout->owner(cell.first);
               JsonObject json;
               json.add("offset", cell.first)
                   .add("name", abridged(trace_.layout->locate(cell.first, cell.second).name));
               if (owner && trace_.origin->route == Route::remote) json.add("rank", number(*owner));
               return json.text();
             }));
    data.raw("sources", json_array(sources_, [](const std::string& json) { return json; }));
  }

 private:
  JsonObject& add_row(std::uint32_t operation, Time time, const std::string& text, Site site) {
    JsonObject& row = rows_.emplace(time, JsonObject{})->second;
    row.add("operation", shown_.at(operation)).add("at", axis_[time]).add("text", text);
    const std::pair<std::string_view, std::uint32_t> place{site.file, site.line};
    if (site.line != 0 && sites_.size() < most_sites &&
        sites_.emplace(place, sources_.size()).second) {
      sources_.push_back(source_json(site, folders_));
    }
    return sites_.contains(place) ? row.add("source", sites_.at(place)) : row;
  }

  void add(const Step& step) {
    JsonObject& row =
        add_row(step.operation, moment_of(step), abridged(describe(trace_, step), 200), step.site);
    if (!touches_memory(step.action)) return;
    if (step.route == Route::remote || step.ended == Time::never)
      row.add("started", axis_[step.started]);
    if (step.ended == Time::never) row.add("unfinished", true);
    row.add("verb", verb(step.action, step.route));
    std::vector<std::string> touches;
    const auto seen = pieces_of(*trace_.layout, step, step.result);
    const auto left = pieces_of(*trace_.layout, step, left_by(step));
    for (std::size_t i = 0;
         i < std::min(seen.size(), most_words_of_a_step) && touches_ < most_touches; ++i) {
      touches.push_back(
          touch(step, seen[i].extent.offset, seen[i].extent.size, seen[i].value, left[i].value));
    }
    row.raw("touches", json_array(touches, [](const std::string& json) { return json; }));
  }

  std::string touch(const Step& step, std::uint32_t offset, std::uint32_t size, Word saw,
                    Word left) {
    ++touches_;
    cells_.emplace(offset, size);
    JsonObject json;
    json.add("offset", offset);
    if (step.ended == Time::never) return json.text();
    if (has_result(step.action))
      json.add("saw", abridged(describe_word(*trace_.layout, offset, size, saw)));
    if (may_change(step))
      json.add("left", abridged(describe_word(*trace_.layout, offset, size, left)));
    return json.text();
  }

  const Trace& trace_;
  const Axis& axis_;
  const Folders& folders_;
  std::map<std::uint32_t, std::size_t> shown_;  // Each operation's place in the window.
  std::multimap<Time, JsonObject> rows_;
  std::map<std::uint32_t, std::uint32_t> cells_;  // The size at each offset.
  std::map<std::pair<std::string_view, std::uint32_t>, std::size_t> sites_;
  std::vector<std::string> sources_;
  std::size_t touches_ = 0;
};

}  // namespace

void add_steps(JsonObject& data, const Trace& trace, const Window& window, const Axis& axis,
               const Folders& folders) {
  StepWriter{trace, window, axis, folders}.write(data);
}

}  // namespace heddle
