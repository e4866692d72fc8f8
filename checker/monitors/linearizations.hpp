// Linearizability as a monitor of one object. Its state is the set of the linearizations that are
// still possible, and an operation is linearized only when a return needs it (Lowe, "Testing for
// linearizability", 2017).
//
// Every member of a set is a true linearization, so a history that leaves one is linearizable. A
// set may lack some, since its size has a limit.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "base/hash.hpp"
#include "checker/linearizability/state_space.hpp"

namespace heddle {

class Linearizations {
 public:
  using Id = std::uint32_t;
  static constexpr Id initial = 0;

  // An operation, with its result if that is known. The hash tells it from any other.
  struct Call {
    Attempt attempt;
    bool is_left_out = false;  // It failed, and calls may fail at any time.
    Hash hash;
  };

  explicit Linearizations(std::unique_ptr<detail::SpecState> start);

  // A call must outlive it.
  Id after_call(Id from, const Call& call);
  // Nothing if no linearization is left.
  std::optional<Id> after_return(Id from, const Call& call);

  [[nodiscard]] Hash hash_of(Id set) const { return sets_[set].hash; }
  [[nodiscard]] std::size_t bytes() const { return bytes_ + space_.bytes(); }

 private:
  // An operation that has been linearized, and has not returned. If its result was not known, that
  // must prove to be one that leads from `before` to `after`.
  struct Early {
    Actor actor;
    StateSpace::Id before;
    StateSpace::Id after;

    friend auto operator<=>(const Early&, const Early&) = default;
  };

  struct Linearization {
    StateSpace::Id state = StateSpace::initial;
    std::vector<Early> early{};  // In order of their actors.

    friend auto operator<=>(const Linearization&, const Linearization&) = default;
  };

  struct Set {
    std::vector<const Call*> pending{};  // In order of their actors.
    std::vector<Linearization> members{};
    Hash hash{};
  };

  std::vector<StateSpace::Id> successors(StateSpace::Id from, const Call& call);
  bool confirms(const Call& call, const Call* as_called, const Early& early);
  std::vector<Linearization> with_one_more(const Linearization& from, const Set& set);
  Id intern(Set set);

  StateSpace space_;
  std::deque<Set> sets_;
  absl::flat_hash_map<Hash, Id, Hash::Low> ids_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle
