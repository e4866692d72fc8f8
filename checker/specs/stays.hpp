// What the direct checks for queues and stacks share. With unique values, each has one stay in the
// container, and is certainly there after its put has returned and before its take is called.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "checker/linearizability/history.hpp"
#include "checker/specs/specs.hpp"

namespace heddle {

struct Stay {
  Time put_call;
  Time put_return;
  Time take_call = Time::never;
  Time take_return = Time::never;
  History::Index put = none;
  History::Index take = none;  // Only one that returned.
};

// How sentences speak of a container.
struct ContainerWords {
  const char* container;  // "queue"
  const char* put;        // "enqueued"
  const char* taken;      // "dequeued"
};

class Stays {
 public:
  using Index = History::Index;

  // A pending put that nobody took is left out, and a value that nobody took stays for ever.
  Stays(const History& history, ContainerWords words);

  // Nothing else is meaningful if so.
  [[nodiscard]] bool has_repeats() const { return has_repeats_; }
  // A value that came out twice, too early, or without going in.
  [[nodiscard]] const std::optional<Finding>& mismatch() const { return mismatch_; }

  // In order of `put_return`.
  [[nodiscard]] const std::vector<Stay>& all() const { return stays_; }
  // The stays that nobody was seen to end, in the same order.
  [[nodiscard]] std::vector<Index> unended() const;
  // When each pending take was called, in order.
  [[nodiscard]] const std::vector<Time>& pending_takes() const { return pending_takes_; }
  [[nodiscard]] const std::vector<Index>& empty_takes() const { return empty_takes_; }
  // Lets a pending take end an unended stay.
  void end_from(Index stay, Time called) { stays_[stay].take_call = called; }

  // A take that found nothing, though something was certainly there all the while.
  [[nodiscard]] std::optional<Finding> check_empty_takes() const;

  // `taken` came out, though `blocker` was in its way. `how` is "earlier" or "later".
  [[nodiscard]] Finding overtaken(const Stay& taken, const Stay& blocker, const char* how) const;
  // Adds the stays' operations to the witness, and any absence to the sentence.
  [[nodiscard]] Finding violation(const char* cause, std::span<const Stay> stays,
                                  std::string sentence, std::vector<Index> witness = {}) const;
  // "1, 2 and 3"
  [[nodiscard]] std::string values_of(std::span<const Stay> stays) const;

 private:
  void match_takes(std::span<const Value> values);

  const History& history_;
  ContainerWords words_;
  std::vector<Stay> stays_;
  std::vector<Time> pending_takes_;
  std::vector<Index> empty_takes_;
  bool has_repeats_ = false;
  std::optional<Finding> mismatch_;
};

// Whether it is a put that was not refused.
bool may_put(const History& history, History::Index i);

// The violation that `check` finds among the values that are put only once, if any. What a
// container does with some values does not depend on the others, so it is the history's too.
std::optional<Finding> check_unique_values(const History& history, DirectCheck check);

// The fewest of `stays`, which are in order of `put_return`, that between them are certainly there
// from `first` to `last`. All of them together must be.
std::vector<Stay> chain_over(std::span<const Stay> stays, Time first, Time last);

}  // namespace heddle
