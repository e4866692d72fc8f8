// Finds a spin whose body carries state from one try to the next, such as a count of tries.
// Blocking its actor would hide all that happens once the count runs out.
//
// The first execution in which an actor sleeps at some line is made again, and there the actor goes
// on trying, alone, until the step limit. If its spin ends though the memory is as it was, the body
// is not what `spin_until` asks for.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "model/engine/execution.hpp"

namespace heddle::model {

class SpinAudit {
 public:
  explicit SpinAudit(Execution& execution) : execution_{execution} {}

  void begin_execution();

  // The actor is about to sleep in its `depth`th nested spin. Returns whether it must try again.
  bool keeps_awake(Actor actor, Site site, std::size_t depth);
  // Whether this spin is being audited, and nothing has changed that would let it end.
  [[nodiscard]] bool is_subject(Actor actor, std::size_t depth) const;

  // If the last execution calls for an audit, the strategy that makes the next execution one.
  std::unique_ptr<Strategy> take_audit();

 private:
  struct Sleep {
    Actor actor;
    Site site;
    std::size_t depth;
    EventId event;
    std::uint64_t changes;
  };

  Execution& execution_;
  std::vector<Site> audited_;
  std::optional<Sleep> first_;  // Of this execution, at a line that has not been audited.
  std::optional<Sleep> next_subject_;
  std::optional<Sleep> subject_;
  bool is_under_way_ = false;
};

}  // namespace heddle::model
