#include "report/page_steps.hpp"

#include <fmt/format.h>

#include <cctype>
#include <map>
#include <sstream>

#include "core/action.hpp"
#include "report/effects.hpp"
#include "report/step_text.hpp"
#include "report/timeline.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_touches = 8000;
constexpr std::size_t most_further_marks = 200;
constexpr std::size_t longest_fault = 120;

// The fields that a sentence names, such as "nodes[0].id".
std::vector<Layout::Extent> fields_named(const Layout& layout, std::string sentence) {
  const auto separates = [](unsigned char letter) {
    return std::isalnum(letter) == 0 &&
           std::string_view{"_.[]"}.find(static_cast<char>(letter)) == std::string_view::npos;
  };
  std::ranges::replace_if(sentence, separates, ' ');
  std::vector<Layout::Extent> fields;
  std::istringstream words{sentence};
  for (std::string word; words >> word;) {
    if (word.ends_with('.')) word.pop_back();
    if (const auto location = layout.find(word)) fields.push_back(location->extent);
  }
  return fields;
}

class StepWriter {
 public:
  StepWriter(const Result& result, const Window& window, const Axis& axis,
             std::span<const std::byte> initial, PageSources& sources)
      : trace_{*result.trace},
        window_{window},
        axis_{axis},
        // After steps that the page lacks, the first values are out of date.
        initial_{window.steps.size() == trace_.steps.size() ? initial : initial.first(0)},
        sources_{sources} {
    for (const auto index : window.operations) shown_.emplace(index, shown_.size());
    for (const Effect& effect : effects_of(trace_, window.steps, initial_)) add(effect);
    for (const Mark& mark : trace_.marks) {
      if (rows_.size() > 2 * window.steps.size() + most_further_marks ||
          !shown_.contains(mark.operation))
        continue;
      add_row(mark.operation, mark.time,
              fmt::format("mark {} = {}", abridged(mark.name), mark.value), {});
    }
    for (const Fault& fault : trace_.faults) {
      if (fault.operations.empty() || !shown_.contains(fault.operations.front())) continue;
      add_row(fault.operations.front(), fault.time,
              fault.message.size() > longest_fault ? ending_of(fault) : fault.message, fault.site)
          .add("fault", true);
    }
    if (window.steps.empty()) return;
    named_ = fields_named(*trace_.layout, result.finding.message);
    for (const auto [offset, size] : named_) cells_.emplace(offset, size);
  }

  void write(JsonObject& data) const {
    data.raw("steps", json_array(rows_, [](const auto& row) { return row.second.text(); }));
    data.raw("cells", json_array(cells_, [&](const auto& cell) {
               return cell_json({cell.first, cell.second});
             }));
  }

 private:
  [[nodiscard]] std::string value_at(Layout::Extent extent, Word word) const {
    return abridged(describe_word(*trace_.layout, extent.offset, extent.size, word));
  }

  [[nodiscard]] std::string name_at(Layout::Extent extent) const {
    return abridged(trace_.layout->locate(extent.offset, extent.size).name);
  }

  [[nodiscard]] std::string cell_json(Layout::Extent extent) const {
    JsonObject json;
    json.add("offset", extent.offset).add("name", name_at(extent));
    const auto owner = trace_.layout->owner(extent.offset);
    if (owner && trace_.origin->route == Route::remote) json.add("rank", number(*owner));
    if (extent.size <= sizeof(Word) && std::size_t{extent.offset} + extent.size <= initial_.size())
      json.add("first", value_at(extent, word_in(initial_, extent)));
    const auto covers = [&](Layout::Extent field) {
      return field.offset <= extent.offset && extent.offset < field.offset + field.size;
    };
    if (std::ranges::any_of(named_, covers)) json.add("named", true);
    return json.text();
  }

  JsonObject& add_row(std::uint32_t operation, Time time, const std::string& text, Site site) {
    JsonObject& row = rows_.emplace(time, JsonObject{})->second;
    row.add("operation", shown_.at(operation)).add("at", axis_[time]).add("text", text);
    return row.add("source", sources_.add(site));
  }

  [[nodiscard]] std::string text_of(const Effect& effect) const {
    auto text = abridged(describe(trace_, trace_.steps[effect.step]), 200);
    if (!effect.is_part) return text;
    std::vector<std::string> names;
    names.reserve(effect.touches.size());
    for (const Touch& touch : effect.touches) names.push_back(name_at(touch.extent));
    return fmt::format("{} reaches {}", text, abridged(listed(names, "and"), 120));
  }

  void add(const Effect& effect) {
    const Step& step = trace_.steps[effect.step];
    JsonObject& row = add_row(step.operation, effect.time, text_of(effect), step.site);
    if (!touches_memory(step.action)) return;
    const auto cause = window_.causes.find(effect.step);
    // Of a write in parts, it is the part that was seen.
    if (cause != window_.causes.end() && (!effect.is_part || effect.time < step.ended))
      row.add("cause", cause->second);
    if (step.route == Route::remote || step.ended == Time::never || effect.is_part)
      row.add("started", axis_[step.started]);
    if (step.ended == Time::never) row.add("unfinished", true);
    row.add("verb", verb(step.action, step.route));
    const auto touches =
        std::span{effect.touches}.first(std::min(effect.touches.size(), most_touches - touches_));
    touches_ += touches.size();
    for (const Touch& touch : touches) cells_.emplace(touch.extent.offset, touch.extent.size);
    row.raw("touches", json_array(touches, [&](const Touch& one) { return json_of(step, one); }));
  }

  [[nodiscard]] std::string json_of(const Step& step, const Touch& touch) const {
    JsonObject json;
    json.add("offset", touch.extent.offset);
    if (step.ended == Time::never) return json.text();
    if (has_result(step.action)) json.add("saw", value_at(touch.extent, touch.saw));
    if (may_change(step)) json.add("left", value_at(touch.extent, touch.left));
    return json.text();
  }

  const Trace& trace_;
  const Window& window_;
  const Axis& axis_;
  std::span<const std::byte> initial_;
  PageSources& sources_;
  std::map<std::uint32_t, std::size_t> shown_;  // Each operation's place in the window.
  std::multimap<Time, JsonObject> rows_;
  std::map<std::uint32_t, std::uint32_t> cells_;  // The size at each offset.
  std::vector<Layout::Extent> named_;
  std::size_t touches_ = 0;
};

}  // namespace

void add_steps(JsonObject& data, const Result& result, const Window& window, const Axis& axis,
               std::span<const std::byte> initial, PageSources& sources) {
  StepWriter{result, window, axis, initial, sources}.write(data);
}

}  // namespace heddle
