#include "stress/backends/mpi/fabric/world.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <map>
#include <thread>

#include "heddle/mpi.hpp"
#include "stress/backends/common/last_words.hpp"
#include "stress/backends/mpi/fabric/refusal.hpp"
#include "stress/backends/mpi/fabric/transport.hpp"

namespace heddle::mpi {
namespace {

constexpr int pings = 16;

// Of the first so many ranks. Like MPI itself, they belong to the process.
std::map<std::uint32_t, MPI_Comm> native_communicators;

// The abort leaves a backtrace to the protocol's call.
void crash(MPI_Comm* /*communicator*/, int* code, ...) {
  if (!is_refusal(*code)) require(*code, "A call of MPI");
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  MPI_Error_string(*code, words.data(), &length);
  fmt::print(stderr, "{}\n", words.data());
  std::abort();
}

// The first rank reads its clock between the asker's two readings, so each ping bounds the offset
// from both sides, whatever the network does (Cristian, 1989).
common::ClockReading ask_the_time() {
  common::ClockReading reading{common::now(), std::numeric_limits<std::int64_t>::min(),
                               std::numeric_limits<std::int64_t>::max(), false};
  for (int ping = 0; ping < pings; ++ping) {
    std::int64_t told = 0;
    const auto asked = number(common::now());
    require(MPI_Sendrecv(nullptr, 0, MPI_BYTE, 0, 0, &told, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE),
            "MPI_Sendrecv");
    const auto answered = number(common::now());
    // Bounds from different pings could cross, if the clocks drift between them.
    if (ping == 0 || answered - asked < reading.most - reading.least) {
      reading.least = told - answered;
      reading.most = told - asked;
    }
  }
  return reading;
}

void tell_the_time() {
  MPI_Status status{};
  status.MPI_SOURCE = MPI_ANY_SOURCE;
  for (int ping = 0; ping < pings; ++ping) {
    require(MPI_Recv(nullptr, 0, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, &status),
            "MPI_Recv");
    const auto time = number(common::now());
    require(MPI_Send(&time, 1, MPI_INT64_T, status.MPI_SOURCE, 0, MPI_COMM_WORLD), "MPI_Send");
  }
}

// srun sends its stdin to every rank, and stalls for all once one rank's pipe is full. The first
// rank has read its line by now, so nothing is taken from it even if they share one pipe.
void discard_input() {
  std::array<char, 4096> unread{};
  for (int size = 0; isatty(STDIN_FILENO) == 0 && ioctl(STDIN_FILENO, FIONREAD, &size) == 0;) {
    if (size <= 0 || read(STDIN_FILENO, unread.data(), unread.size()) <= 0) return;
  }
}

}  // namespace

void require(int code, const char* call) {
  if (code == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> words{};
  int length = 0;
  MPI_Error_string(code, words.data(), &length);
  common::give_up(fmt::format("{} failed: {}", call, words.data()));
}

World::World() {
  choose_for_one_host();
  // The watchdog is a second thread, and makes no MPI call.
  int provided = 0;
  require(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  require(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  require(MPI_Comm_rank(MPI_COMM_WORLD, &rank_), "MPI_Comm_rank");
  require(MPI_Comm_size(MPI_COMM_WORLD, &size_), "MPI_Comm_size");

  const auto clock = common::clock_identity();
  shares_first_clock_ = broadcast(clock) == clock;
  const int is_other = shares_first_clock_ ? 0 : 1;
  require(MPI_Allreduce(&is_other, &other_clocks_, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD),
          "MPI_Allreduce");
}

World::~World() { require(MPI_Finalize(), "MPI_Finalize"); }

Facts World::facts() const {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  require(MPI_Get_library_version(version.data(), &length), "MPI_Get_library_version");
  const std::string_view text = version.data();
  Facts all = transport_facts();
  all["mpi"] = text.substr(0, text.find_first_of(",\n"));
  return all;
}

std::string World::broadcast(std::string bytes) {
  auto size = static_cast<int>(bytes.size());
  MPI_Request request = MPI_REQUEST_NULL;
  require(MPI_Ibcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD, &request), "MPI_Ibcast");
  for (int done = 0; done == 0;) {
    require(MPI_Test(&request, &done, MPI_STATUS_IGNORE), "MPI_Test");
    if (done == 0) std::this_thread::sleep_for(std::chrono::microseconds{200});
  }
  bytes.resize(static_cast<std::size_t>(size));
  require(MPI_Bcast(bytes.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD), "MPI_Bcast");
  if (rank_ != 0) discard_input();
  return bytes;
}

std::uint32_t World::meet(std::uint32_t flags) {
  require(MPI_Allreduce(MPI_IN_PLACE, &flags, 1, MPI_UINT32_T, MPI_BOR, MPI_COMM_WORLD),
          "MPI_Allreduce");
  return flags;
}

void World::convene(std::uint32_t actors) {
  const auto [entry, is_new] = native_communicators.try_emplace(actors, MPI_COMM_NULL);
  if (!is_new) return;
  require(
      MPI_Comm_split(MPI_COMM_WORLD, self() < actors ? 0 : MPI_UNDEFINED, rank_, &entry->second),
      "MPI_Comm_split");
  if (entry->second == MPI_COMM_NULL) return;
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  require(MPI_Comm_create_errhandler(crash, &handler), "MPI_Comm_create_errhandler");
  require(MPI_Comm_set_errhandler(entry->second, handler), "MPI_Comm_set_errhandler");
  require(MPI_Errhandler_free(&handler), "MPI_Errhandler_free");
}

common::ClockReading World::read_clock() {
  if (!shares_first_clock_) return ask_the_time();
  for (int asker = 0; rank_ == 0 && asker < other_clocks_; ++asker) tell_the_time();
  return {common::now()};
}

// Without hardware for it, a rank serves others' accesses only while it is inside MPI.
void World::relax() {
  int arrived = 0;
  require(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE),
          "MPI_Iprobe");
  std::this_thread::yield();
}

}  // namespace heddle::mpi

MPI_Comm heddle::detail::communicator_of(std::uint32_t actors) {
  return mpi::native_communicators.at(actors);
}
