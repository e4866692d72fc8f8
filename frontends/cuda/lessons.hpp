// What executions have shown of a program. Each lesson changes which steps its threads take, so the
// search begins again, and a trace could not be replayed without them.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <set>
#include <tuple>

#include "core/trace.hpp"

namespace heddle::cuda {

class Lessons {
 public:
  // Each but the last is about one task. The first two are about one granule too.
  enum class Kind : std::uint8_t {
    contended,  // Its atomics are steps.
    racy,       // So are the plain accesses that one line makes.
    takes_steps,
    crowded,  // It would take too many.
    cannot_be_crowded,
    orders_fences,  // The order of fences with `sc` makes a difference.
  };

  explicit Lessons(const Facts& facts);

  [[nodiscard]] bool has(Kind kind, std::uint32_t task = 0, Word place = 0) const {
    return known_.contains({kind, task, place});
  }
  // It holds once it has been learned.
  void note(Kind kind, std::uint32_t task = 0, Word place = 0) {
    if (!has(kind, task, place)) fresh_.emplace(kind, task, place);
  }
  [[nodiscard]] std::size_t fresh() const { return fresh_.size(); }
  void drop_fresh() { fresh_.clear(); }
  // Returns whether any was fresh.
  bool learn();

  void add_to(Facts& facts) const;

 private:
  using Lesson = std::tuple<Kind, std::uint32_t, Word>;

  absl::flat_hash_set<Lesson> known_;
  std::set<Lesson> fresh_;
};

}  // namespace heddle::cuda
