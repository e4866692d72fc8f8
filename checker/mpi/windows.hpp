// The windows of a run: their memory, the accesses to it, and what completes and orders those.
//
// A real run does not show when a lock was granted, or which write an atomic met. So each comes
// after all that it may have by the clock: what was released before its result was there.
#pragma once

#include <deque>
#include <map>

#include "checker/mpi/epochs.hpp"
#include "checker/mpi/pending.hpp"

namespace heddle::mpi {

class Windows {
 public:
  Windows(Run& run, Races& races)
      : run_{run}, races_{races}, views_(static_cast<std::size_t>(run.circumstances.ranks)) {}

  // Any call on a window. For an access, it gives `pending` what completes its buffers.
  void enter(Pending& pending);
  [[nodiscard]] bool can_leave(const Pending& pending) const;
  void leave(const Pending& pending, ActorId actor);

  void place(const Call& creation, std::int64_t base);
  void add_alias(std::int32_t rank, const record::Alias& alias);
  void land(std::int32_t rank, std::uint64_t call, bool has_written);

  // An access by a rank to its own addresses, which may lie in a window.
  void access_locally(std::span<const Stretch> bytes, Access&& access);
  // The owner of the memory at a rank's address, and its own address of it.
  [[nodiscard]] ReleasedClocks::Key key_of(std::int32_t rank, std::int64_t address) const;

  void report_incomplete(const Call& finalize);

 private:
  // The accesses of one origin to one target that are not complete.
  struct Batch {
    Counted<Completion> local;
    Counted<Completion> remote;
    std::vector<Counted<Completion>> of_requests;
    Fetches fetches;
    Call first;  // Of those that only a later call can complete.
  };
  struct Closed {
    Clock clock;
    Counted<Completion> accesses;
  };
  struct Part {
    Exposure exposure;
    std::int64_t base = 0;
    std::map<std::int64_t, Call> freed;  // By the start of the block.
    Epochs epochs;
    std::map<std::int32_t, Batch> batches;                // By target.
    std::map<std::int32_t, std::deque<Clock>> posts;      // By target.
    std::map<std::int32_t, std::deque<Closed>> closings;  // By origin.
    Clock of_exclusive_locks;
    Clock of_shared_locks;
  };
  struct Window {
    std::uint64_t id = 0;
    std::vector<Part> parts;
    Clock of_exclusive_locks{};
    Clock of_locks_on_all{};
    std::size_t freed_by = 0;
    bool is_shared = false;

    Part& operator[](std::int32_t member) { return parts[static_cast<std::size_t>(member)]; }
  };
  // Where a rank sees a part. That of a dynamic window has no bytes.
  struct View {
    Stretch bytes;
    Window* window;
    std::int32_t member;
    std::int32_t own_member;
  };

  // In windows.cpp.
  [[nodiscard]] Window* window_of(const Call& call) const;
  void create(const Call& call);
  void detach(Window& window, const Call& call);
  void synchronise(Window& window, Pending& pending);
  void complete(Part& own, Pending& pending, bool is_remote_too);
  void acquire_lock(Window& window, std::int32_t target, HeldLock lock, ActorId actor);
  void release_lock(Window& window, Pending& pending);

  // In window_accesses.cpp.
  void access(Window& window, Pending& pending);
  bool is_still_allocated(const Part& target, const Call& call);
  void order_by(Pending& pending, Batch& batch, std::int32_t owner, std::int64_t element);
  void acquire_fetches(const Pending& pending, ActorId actor);

  Run& run_;
  Races& races_;
  std::map<std::uint64_t, std::unique_ptr<Window>> windows_;
  std::vector<std::vector<View>> views_;  // By rank.
  absl::flat_hash_map<std::pair<std::int32_t, std::uint64_t>, Counted<AtomicOrder>> in_flight_;
  std::vector<Stretch> bytes_;
};

}  // namespace heddle::mpi
