#include "report/provenance.hpp"

#include <algorithm>

#include "core/action.hpp"
#include "report/step_text.hpp"

namespace heddle {

std::vector<Sourced> trace_back(const Trace& trace, const Step& read) {
  std::vector<Sourced> fetched;
  for (const Piece& piece : pieces_of(*trace.layout, read, read.result)) fetched.push_back({piece});
  for (const Step& step : trace.steps) {
    if (&step == &read || !may_change(step) || !share_memory(step, read)) continue;
    const Word left = only_writes(step.action) ? step.operand : left_by(step);
    for (const Piece& written : pieces_of(*trace.layout, step, left)) {
      const auto same = std::ranges::find(fetched, written.extent.offset, [](const Sourced& one) {
        return one.piece.extent.offset;
      });
      if (same == fetched.end()) continue;
      same->writes.push_back(&step);
      if (written.value == same->piece.value && step.started <= read.ended &&
          (same->source == nullptr || same->source->started <= step.started)) {
        same->source = &step;
      }
    }
  }
  return fetched;
}

}  // namespace heddle
