// Writes into a trace which operations happen before which: one returned before a release that the
// other's actor had acquired by the time of its call.
#pragma once

#include <cstdint>
#include <vector>

#include "core/trace.hpp"
#include "model/machines/weak/consistency.hpp"

namespace heddle::model {

class HappensBeforeRecorder {
 public:
  explicit HappensBeforeRecorder(const Consistency& consistency) : consistency_{consistency} {}

  // The graph is that of the trace.
  void record(Trace& trace);

 private:
  static constexpr std::uint32_t no_operation = std::numeric_limits<std::uint32_t>::max();

  // How far an actor has come.
  struct Progress {
    std::uint32_t called = no_operation;
    std::uint32_t called_before = no_operation;
    LabelId label = no_label;
  };

  const Consistency& consistency_;
  std::vector<Progress> actors_;
  std::vector<std::uint32_t> returned_;  // For each label, its actor's last operation before it.
  std::vector<LabelId> before_calls_;    // For each operation, its actor's last label before it.
};

}  // namespace heddle::model
