// The states of a spec that a search has met. Each is kept once and known by its number, so that
// the search compares and remembers only numbers.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "heddle/spec.hpp"

namespace heddle {

// An operation as a search applies it.
struct Attempt {
  Operation operation;
  std::uint32_t op;  // The index of its signature.
  bool any_result;
};

class StateSpace {
 public:
  using Id = std::uint32_t;
  static constexpr Id initial = 0;

  explicit StateSpace(std::unique_ptr<detail::SpecState> start);
  StateSpace(const StateSpace&) = delete;
  StateSpace& operator=(const StateSpace&) = delete;
  ~StateSpace() = default;

  // Appends each state that the operation can lead to from `from`.
  void successors(Id from, const Attempt& attempt, std::vector<Id>& out);

  enum class Fit : std::uint8_t { none, looks, changes };
  // Whether it can happen there, and if so whether the spec says that it only looks.
  Fit fit(Id state, const Attempt& attempt);

  // Appends what it could have returned there, as JSON, or "" where the spec does not say.
  void right_results(Id state, const Attempt& attempt, std::vector<std::string>& out);

  // Takes the first outcome, in place.
  static bool apply(detail::SpecState& state, const Attempt& attempt);

  // Whether the step asks whose the operation is. It takes the first outcome, in place.
  static bool asks_for_actor(detail::SpecState& state, const Attempt& attempt);

  [[nodiscard]] std::uint64_t hash_of(Id state) const { return states_[state]->digest().hash; }
  // Whether any step has told one actor from another.
  [[nodiscard]] bool asked_for_actor() const { return asked_for_actor_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::uint64_t hash;
    const detail::SpecState* state;
    Id id;

    bool operator==(const Entry& other) const {
      return hash == other.hash && state->equals(*other.state);
    }
  };
  struct EntryHash {
    std::size_t operator()(const Entry& entry) const { return entry.hash; }
  };

  template <class Visit>
  void for_each_outcome(Id from, Call& call, Visit visit);
  Id intern(const detail::SpecState& state);

  std::unique_ptr<detail::SpecState> scratch_;
  std::vector<std::unique_ptr<detail::SpecState>> states_;
  absl::flat_hash_set<Entry, EntryHash> known_;
  std::size_t bytes_ = 0;
  bool asked_for_actor_ = false;
};

}  // namespace heddle
