// Finds data races in an execution graph. Two accesses race if they overlap, one changes memory,
// neither happens before the other, and they are not atomics of the same bytes in scope.
//
// What a failed compare-and-swap writes back can harm no reader, so it races as a read does.
#pragma once

#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

// The last access before this one that races with it, or no_label.
LabelId rival_of(const Consistency& consistency, LabelId access);

// PTX's causality order: whether a read that is `later`, or happens before it, observes the write.
// It does if atomics in scope lead from the write to it.
bool is_observed_by(const Consistency& consistency, LabelId write, LabelId later,
                    LabelId other_than);

}  // namespace heddle::model
