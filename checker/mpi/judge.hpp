// Holds a run of an MPI program to the standard's rules, as one stream of events. `watch` gives it
// those of a real run, and `explore` those of each execution. Its memory depends on how much is in
// flight at once, and not on the length of the run.
#pragma once

#include "checker/mpi/buffering.hpp"
#include "checker/mpi/meetings.hpp"
#include "checker/mpi/messages.hpp"
#include "checker/mpi/windows.hpp"
#include "core/mpi/decoder.hpp"

namespace heddle::mpi {

class Judge {
 public:
  Judge(const Circumstances& circumstances, Remarks& remarks);
  Judge(const Judge&) = delete;
  Judge& operator=(const Judge&) = delete;
  ~Judge() = default;

  // Whether all that happens before a rank's next event has been taken.
  [[nodiscard]] bool is_ready(std::int32_t rank, const Event& event) const;
  void take(std::int32_t rank, const Event& event);
  // Something that orders or matches calls is missing from the stream. `what` is a noun phrase.
  void lose_track(std::string_view what);
  // No more will come. With `is_whole`, no rank has done more than the stream has.
  void finish(bool is_whole);

  [[nodiscard]] const std::optional<Breach>& breach() const { return run_.breach; }
  // One that an order which the run does not show might rule out.
  [[nodiscard]] const std::optional<Breach>& doubt() const { return run_.doubt; }

 private:
  struct Rank {
    std::vector<Pending> open;  // The calls that its threads are in.
    absl::flat_hash_map<std::uint64_t, Pending> requests;
    std::uint32_t wildcards = 0;  // Receives from any source that have not ended.
    bool are_accesses_ordered = true;
  };

  void on(std::int32_t /*rank*/, std::monostate /*nothing*/) {}
  void on(std::int32_t rank, const Call& call);
  void on(std::int32_t rank, const Resolved& resolved);
  void on(std::int32_t rank, const Landed& landed);
  void on(std::int32_t rank, const record::Returned& returned);
  void on(std::int32_t rank, const record::Completed& completed);
  void on(std::int32_t rank, const record::Alias& alias);
  void on(std::int32_t rank, const record::Ordered& ordered);
  void on(std::int32_t rank, const record::Changed& changed);
  void on(std::int32_t rank, const Unfollowed& unfollowed);

  Rank& at(std::int32_t rank) { return ranks_[static_cast<std::size_t>(rank)]; }
  [[nodiscard]] const Pending* innermost(std::int32_t rank, std::uint64_t thread) const;
  void enter(Pending& pending);
  [[nodiscard]] bool can_leave(const Pending& pending) const;
  void leave(Pending& pending, const Call& by);
  void take_message(const Pending& pending, ActorId actor);
  void use_buffer(const Pending& pending, const Side& side, std::int64_t address, bool writes);
  void free_request(const Call& call);
  void finalize(const Call& call);

  Run run_;
  Races races_{run_};
  Messages messages_{run_};
  Meetings meetings_{run_};
  Windows windows_{run_, races_};
  Buffering buffering_{run_};
  std::vector<Rank> ranks_;
  std::vector<bool> have_finished_;
  std::vector<Stretch> bytes_;
};

}  // namespace heddle::mpi
