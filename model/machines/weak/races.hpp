// Finds data races in an execution graph. Two accesses race if they overlap, one changes memory,
// neither happens before the other, and they are not atomics of the same bytes in scope.
//
// What a failed compare-and-swap writes back can harm no reader, so it races as a read does.
#pragma once

#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

// The last access before this one that races with it, or no_label.
LabelId rival_of(const Consistency& consistency, LabelId access);

}  // namespace heddle::model
