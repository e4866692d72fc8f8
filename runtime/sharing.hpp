// How several jobs, and several hosts, share the search of one scenario.
//
// Each of them begins the search and cuts it into the same numbered pieces. A host's shard has
// every nth piece, and its jobs claim those in rising order. A search is the same however it is
// shared, and its first failure is that of the lowest piece.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>

#include "base/hash.hpp"

namespace heddle {

class ConcurrentSet;

struct Shard {
  static constexpr std::uint32_t most = 256;

  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

// A scenario is searched in stages, such as one for each placement.
struct PieceId {
  // What comes before the cut. All run it, and one has it judged.
  static constexpr std::uint32_t start = 0;
  // Where a job is that only assists with that.
  static constexpr std::uint32_t assistance = 1;
  static constexpr std::uint32_t first = 2;

  std::uint32_t stage = 0;
  std::uint32_t number = start;

  [[nodiscard]] std::uint64_t rank() const { return std::uint64_t{stage} << 32U | number; }
};

// What the jobs of one process have in common.
class SharedSearch {
 public:
  // The start belongs to the shard whose turn it is.
  SharedSearch(Shard shard, std::uint64_t turn, std::atomic<std::size_t>& bytes_in_use)
      : shard_{shard}, turn_{turn}, bytes_in_use_{bytes_in_use} {}

  [[nodiscard]] Shard shard() const { return shard_; }
  [[nodiscard]] bool is_in_shard(PieceId piece) const {
    return (turn_ + piece.stage + piece.number) % shard_.count == shard_.index;
  }
  // Returns whether the piece is this shard's, and no job had it.
  bool claim(PieceId piece);
  // Whether this job has cut a stage as the first to do so did.
  bool agrees_on(std::uint32_t stage, Hash cut);
  // Of all stages' cuts. Shards cover a search only if theirs are equal.
  [[nodiscard]] Hash cuts();

  // The pieces after this one are no longer wanted.
  void end_at(PieceId piece);
  // Nor are any at all.
  void cancel() { is_cancelled_ = true; }
  // The job that began it has nothing left that another could assist with.
  void close() { is_closed_ = true; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool wants(PieceId piece) const {
    return !is_cancelled_ && piece.rank() <= last_wanted_ &&
           !(is_closed_ && piece.number == PieceId::assistance);
  }

  // The states that have been searched. They last as long as any job holds them.
  std::shared_ptr<ConcurrentSet> visited();
  // They are all that there are, so a job that comes late must find them too.
  void keep_visited();
  [[nodiscard]] std::atomic<std::size_t>& bytes_in_use() { return bytes_in_use_; }

  std::atomic<std::uint64_t> executions{0};  // Of the stages so far, as strategies count them.
  std::atomic<std::uint64_t> blocked{0};
  std::atomic<std::uint64_t> states{0};
  std::atomic<std::uint64_t> assistants{0};
  std::atomic<bool> has_given_up_states{false};
  std::atomic<bool> is_bounded{false};
  std::atomic<double> part_done{0};  // An estimate, from 0 to 1.

 private:
  Shard shard_;
  std::uint64_t turn_;
  std::atomic<std::size_t>& bytes_in_use_;
  std::atomic<std::uint64_t> last_wanted_{std::numeric_limits<std::uint64_t>::max()};
  std::atomic<bool> is_cancelled_{false};
  std::atomic<bool> is_closed_{false};

  std::mutex mutex_;
  std::uint64_t last_claimed_ = 0;
  std::map<std::uint32_t, Hash> cuts_;
  std::weak_ptr<ConcurrentSet> visited_;
  std::shared_ptr<ConcurrentSet> kept_;
};

// One job's part in it.
struct Share {
  SharedSearch& search;
  bool assists = false;  // Another job began it.
  PieceId piece{};       // The runner keeps this up to date.
};

}  // namespace heddle
