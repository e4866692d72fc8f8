#include "report/effects.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "core/action.hpp"
#include "report/pieces.hpp"
#include "report/step_text.hpp"
#include "report/window.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_words_of_a_step = 32;

std::vector<Touch> touches_of(const Layout& layout, const Step& step) {
  if (!touches_memory(step.action)) return {};
  const auto seen = pieces_of(layout, step, step.result);
  const auto left = pieces_of(layout, step, left_by(step));
  std::vector<Touch> touches;
  for (std::size_t i = 0; i < std::min(seen.size(), most_words_of_a_step); ++i)
    touches.push_back({seen[i].extent, seen[i].value, left[i].value});
  return touches;
}

class EffectOrder {
 public:
  EffectOrder(const Trace& trace, std::span<const std::uint32_t> steps,
              std::span<const std::byte> initial)
      : trace_{trace} {
    for (const auto index : steps) {
      const Step& step = trace.steps[index];
      waiting_.push_back({index, moment_of(step), touches_of(*trace.layout, step)});
      for (const Touch& touch : waiting_.back().touches) {
        if (writes(step)) writers_[touch.extent.offset].push_back(waiting_.size() - 1);
        if (std::size_t{touch.extent.offset} + touch.extent.size <= initial.size())
          memory_[touch.extent.offset] = word_in(initial, touch.extent);
      }
    }
  }

  std::vector<Effect> take() && {
    for (Effect& effect : waiting_) {
      if (!effect.is_part || !effect.touches.empty()) apply(std::exchange(effect, {}));
    }
    return std::move(done_);
  }

 private:
  static bool writes(const Step& step) { return step.ended != Time::never && may_change(step); }

  void apply(Effect effect) {
    const Step& step = trace_.steps[effect.step];
    const bool reads = step.ended != Time::never && has_result(step.action);
    if (reads) apply_writes_seen_by(effect);
    for (const Touch& touch : effect.touches) {
      if (reads) memory_.try_emplace(touch.extent.offset, touch.saw);
      if (writes(step)) memory_[touch.extent.offset] = touch.left;
    }
    done_.push_back(std::move(effect));
  }

  void apply_writes_seen_by(const Effect& read) {
    std::map<std::size_t, std::vector<Touch>> early;
    for (const Touch& touch : read.touches) {
      const auto held = memory_.find(touch.extent.offset);
      if (held != memory_.end() && held->second == touch.saw) continue;
      for (const auto writer : writers_[touch.extent.offset]) {
        auto& rest = waiting_[writer].touches;
        const auto piece = std::ranges::find_if(rest, [&](const Touch& one) {
          return one.extent.offset == touch.extent.offset && one.left == touch.saw;
        });
        if (piece == rest.end() || trace_.steps[waiting_[writer].step].started > read.time)
          continue;
        early[writer].push_back(*piece);
        rest.erase(piece);
        break;
      }
    }
    for (auto& [writer, touches] : early) {
      Effect& rest = waiting_[writer];
      const bool is_part = std::exchange(rest.is_part, true) || !rest.touches.empty();
      apply({rest.step, read.time, std::move(touches), is_part});
    }
  }

  const Trace& trace_;
  std::vector<Effect> waiting_;                                // What is left of each step.
  std::map<std::uint32_t, std::vector<std::size_t>> writers_;  // By offset.
  std::map<std::uint32_t, Word> memory_;
  std::vector<Effect> done_;
};

}  // namespace

std::vector<Effect> effects_of(const Trace& trace, std::span<const std::uint32_t> steps,
                               std::span<const std::byte> initial) {
  return EffectOrder{trace, steps, initial}.take();
}

Word word_in(std::span<const std::byte> image, Layout::Extent extent) {
  Word word = 0;
  std::memcpy(&word, &image[extent.offset], std::min<std::size_t>(extent.size, sizeof word));
  return word;
}

}  // namespace heddle
