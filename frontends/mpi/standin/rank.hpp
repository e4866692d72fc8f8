// One rank of a program that is being explored. All ranks take turns on one thread of one process.
#pragma once

#include <cstdlib>
#include <functional>

#include "core/mpi/decoder.hpp"
#include "frontends/mpi/calls/recorder.hpp"
#include "frontends/mpi/standin/libc.hpp"
#include "frontends/mpi/standin/objects.hpp"
#include "frontends/mpi/standin/spins.hpp"
#include "frontends/native/thread.hpp"
#include "runtime/fiber.hpp"

namespace heddle::mpi::standin {

// What a rank that cannot go on waits for.
struct Wait {
  // What it means if nothing else can move.
  enum class Otherwise : std::uint8_t { hangs, gives_up, is_covered };

  std::function<bool()> until;
  std::function<Otherwise()> otherwise{};  // If it is empty, the rank hangs.
  bool is_a_spin = false;
  bool has_given_up = false;
};

// All that starts afresh with each execution.
struct RankState {
  enum class Phase : std::uint8_t { starting, in_mpi, finalized };
  struct Callback {
    Word function = 0;
    Word argument = 0;
  };

  Phase phase{};
  bool has_ended = false;
  bool expects_errors = false;
  int thread_level = MPI_THREAD_SINGLE;
  Wait* wait = nullptr;
  std::optional<MoveId> last_move{};
  std::optional<MoveId> woken_by{};
  Call call{};  // Its last that was recorded.
  const char* function = "";
  bool is_in_fortran = false;
  std::uint32_t helpers = 0;
  std::uint32_t locks = 0;
  std::size_t in_flight = 0;
  std::uint32_t failed_tests = 0;
  std::uint64_t accesses = 0;  // Since its last call.

  Handles<MPI_Comm, OwnCommunicator> communicators{};
  Handles<MPI_Group, std::vector<int>> groups{};
  Handles<MPI_Win, OwnWindow> windows{};
  Handles<MPI_Request, Request> requests{};
  std::vector<std::shared_ptr<Communicator>> freed{};  // Messages may still be on their way.
  std::vector<Keyval> keyvals{};
  std::pair<void*, int> attached_buffer{};

  std::vector<Callback> exit_handlers{};
  std::map<Word, Word> specifics{};
  std::map<Word, native::Close> files{};
  LibcState libc{};
  Word clock = 0;
  unsigned random_seed = 1;
  bool is_random_seeded = false;
};

class Rank final : public calls::Recorder {
 public:
  Rank(std::int32_t number, const native::Image& image, Places& places)
      : number{number}, thread{static_cast<std::uint32_t>(number), image}, decoder{number, places} {
    is_instrumented = true;
    mutex.is_needed = false;
  }

  void begin_execution();
  // As rand would.
  std::int32_t draw();
  // The line of the program that it is at.
  std::string place();

  [[nodiscard]] bool is_open() const override { return state.phase == RankState::Phase::in_mpi; }
  std::int64_t now() override;
  std::size_t write(std::uint32_t type, std::string_view record, std::string_view tail) override;
  void set_returned(std::size_t position, std::int64_t time) override;
  Caller caller_at(const void* return_address) override;
  Memory memory_at(const void* buffer, std::int64_t first_byte) override;
  Members members_of(MPI_Comm communicator) override;
  std::vector<int> ranks_of(MPI_Group group) override;

  const std::int32_t number;
  native::Thread thread;
  Fiber fiber;
  Decoder decoder;
  calls::ThreadState recording{};
  Spins spins;
  RankState state;
  std::vector<std::string> words;  // Its own copy of the arguments.
  std::vector<char*> arguments;

 private:
  random_data random_{};
  std::array<char, 128> random_state_{};
};

}  // namespace heddle::mpi::standin
