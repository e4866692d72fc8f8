// What each part of the search of one scenario works with.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "model/engine/engine.hpp"
#include "runtime/runner.hpp"

namespace heddle::model {

enum class Outcome : std::uint8_t {
  go_on,
  finished,  // Nothing is left to try.
  stopped,   // By the sink, the deadline or another job.
  again,     // The reductions have changed.
};

class Search {
 public:
  // All must outlive it. `monitors` is null unless the claims have any.
  Search(Engine& engine, Guard& guard, const Batch& batch, Share& share, Monitors* monitors,
         std::set<std::string>& caveats)
      : engine{engine},
        guard{guard},
        batch{batch},
        share{share},
        monitors{monitors},
        caveats{caveats} {}

  Engine& engine;
  Guard& guard;
  const Batch& batch;
  Share& share;
  Monitors* monitors;
  std::set<std::string>& caveats;

  // It is told how many more moves have been made, since reading the clock costs as much as one.
  [[nodiscard]] bool must_stop(std::size_t moves) {
    moves_since_look_ += moves;
    return moves_since_look_ >= moves_between_looks && must_stop();
  }
  [[nodiscard]] bool must_stop() {
    moves_since_look_ = 0;
    if (batch.on_progress) batch.on_progress();
    return batch.deadline.passed() || !share.search.wants(share.piece);
  }

  // Whether tables of this size fit beside those of all searches by states.
  [[nodiscard]] bool has_room_for(std::size_t bytes) const {
    const auto spare = batch.bytes / 8;
    return share.search.bytes_in_use() + bytes + (monitors != nullptr ? monitors->bytes() : 0) <=
           batch.bytes - spare;
  }

 private:
  static constexpr std::size_t moves_between_looks = 2048;

  std::size_t moves_since_look_ = moves_between_looks;
};

}  // namespace heddle::model
