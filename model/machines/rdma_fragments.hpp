// Cuts accesses into the pieces that take effect at once.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "core/layout_fields.hpp"
#include "model/engine/execution.hpp"

namespace heddle::model {

// Calls visit(piece) for each part of `bytes` between multiples of `granule`, in ascending order.
template <class Visit>
void cut(Span bytes, std::uint32_t granule, Visit visit) {
  const auto end = bytes.offset + bytes.size;
  for (auto at = bytes.offset; at < end;) {
    const auto next = std::min(end, (at / granule + 1) * granule);
    visit(Span{at, next - at});
    at = next;
  }
}

// The words that no field lies in. They take no steps, which is sound while they never change.
class Padding {
 public:
  explicit Padding(Execution& execution) : execution_{execution} {}

  void begin_execution() {
    if (layout_ == execution_.trace.layout) return;
    layout_ = execution_.trace.layout;
    is_named_.assign(layout_->size() / sizeof(Word), false);
    for_each_field(*layout_, {0, layout_->size()}, [&](Layout::Extent field) {
      cut({field.offset, field.size}, sizeof(Word),
          [&](Span word) { is_named_[word.offset / sizeof(Word)] = true; });
    });
  }

  [[nodiscard]] bool covers(Span bytes) const {
    bool is_named = false;
    cut(bytes, sizeof(Word),
        [&](Span word) { is_named = is_named || is_named_[word.offset / sizeof(Word)]; });
    return !is_named;
  }

  // `step` writes `data` at `offset`.
  void guard(StepId step, std::uint32_t offset, std::span<const std::byte> data) const {
    cut({offset, static_cast<std::uint32_t>(data.size())}, sizeof(Word), [&](Span word) {
      if (covers(word) && !std::ranges::equal(data.subspan(word.offset - offset, word.size),
                                              layout_->image().subspan(word.offset, word.size))) {
        execution_.report_unmodelled(
            step,
            "changed a word that HEDDLE_FIELDS does not name, which this machine "
            "takes for padding. List its member there");
      }
    });
  }

 private:
  Execution& execution_;
  std::shared_ptr<const Layout> layout_;
  std::vector<bool> is_named_;  // For each word.
};

}  // namespace heddle::model
