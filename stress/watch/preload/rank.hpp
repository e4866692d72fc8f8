// This process as a rank under `watch`. Its records go to a journal.
#pragma once

#include <atomic>

#include "frontends/mpi/calls/recorder.hpp"
#include "traces/journal/journal.hpp"

namespace heddle::watch {

class WatchedRank final : public mpi::calls::Recorder {
 public:
  // After MPI_Init. Without the folder's variable it stays shut.
  void open();

  // With `sweeps` it looks at every guard, and otherwise only asks what has been found.
  void note_overrun(bool sweeps);
  // Safe in a signal handler, and without the mutex. A forked child records nothing.
  void note_death(Death death);
  // As an errno, one that the program has put into words.
  void note_shortage(int code);
  void sync();

  [[nodiscard]] bool is_open() const override { return is_open_.load(std::memory_order_acquire); }
  std::int64_t now() override;
  std::size_t write(std::uint32_t type, std::string_view record, std::string_view tail) override;
  void set_outcome(std::size_t position, mpi::record::Outcome outcome) override;
  void set_returned(std::size_t position, std::int64_t time) override;
  Caller caller_at(const void* return_address) override;
  Memory memory_at(const void* buffer, std::int64_t first_byte) override;
  Members members_of(MPI_Comm communicator) override;
  std::vector<int> ranks_of(MPI_Group group) override;
  void before_access() override;
  std::int64_t before_record() override;
  void adopt(MPI_Win window) override;

 private:
  void spoil();
  void note_unwrapped_calls();

  journal::Writer writer_;
  std::atomic<bool> is_open_{false};
  bool is_spoilt_ = false;
  std::int32_t rank_ = 0;
  std::int32_t process_ = 0;
  Death::Cause cause_{};
  std::atomic<int> shortage_{0};
  std::size_t forgotten_ = 0;
  bool has_overrun_ = false;
  std::int64_t next_sweep_ = 0;
};

// It lasts for as long as the process: a program may call MPI from a destructor.
WatchedRank& this_rank();

// Whether this thread is inside a call that is wrapped.
inline bool is_inside_call() { return mpi::calls::this_thread().depth > 0; }

}  // namespace heddle::watch
