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

class StateSpace {
 public:
  using Id = std::uint32_t;
  static constexpr Id initial = 0;

  StateSpace(const Spec& spec, const Settings& settings);
  StateSpace(const StateSpace&) = delete;
  StateSpace& operator=(const StateSpace&) = delete;
  ~StateSpace() = default;

  // Appends each state that the operation can lead to from `from`.
  void successors(Id from, const Operation& operation, std::uint32_t op, bool any_result,
                  std::vector<Id>& out);

  // What the operation could have returned in that state, as JSON.
  std::vector<std::string> right_results(Id state, const Operation& operation, std::uint32_t op);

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
  void for_each_outcome(Id from, Call call, Visit visit);
  Id intern(const detail::SpecState& state);

  std::unique_ptr<detail::SpecState> scratch_;
  std::vector<std::unique_ptr<detail::SpecState>> states_;
  absl::flat_hash_set<Entry, EntryHash> known_;
  std::size_t bytes_ = 0;
};

}  // namespace heddle
