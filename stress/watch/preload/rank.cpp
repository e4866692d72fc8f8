#include "stress/watch/preload/rank.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>
#include <utility>

#include "stress/watch/preload/endings.hpp"
#include "stress/watch/preload/heap.hpp"
#include "stress/watch/preload/observer.hpp"

namespace heddle::watch {
namespace {

using namespace mpi;
using calls::address_of;
using Kind = calls::LoadedModule::Kind;

constexpr std::size_t most_resident = std::size_t{256} << 10U;
constexpr std::int64_t time_between_sweeps = 50;  // In sweeps.
constexpr std::size_t joined_at = sizeof(journal::Header) + sizeof(journal::Frame);

std::int64_t time_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

Stretch own_stack() {
  pthread_attr_t attributes;
  void* start = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  return {address_of(start), static_cast<std::int64_t>(size)};
}

// Those of MPI 4. One that makes a communicator needs no entry, since a call on that is noticed.
bool communicates_unseen(std::string_view name) {
  constexpr std::array starts{"isendrecv",   "psend",          "precv",          "barrier_init",
                              "bcast_init",  "allreduce_init", "allgather_init", "alltoall_init",
                              "reduce_init", "gather_init",    "scatter_init"};
  constexpr std::array local_starts{"type_", "get_count", "get_elements", "pack",    "unpack",
                                    "file_", "op_",       "reduce_local", "buffer_", "status_",
                                    "t_"};
  const auto starts_it = [&](const char* start) { return name.starts_with(start); };
  return std::ranges::any_of(starts, starts_it) ||
         (name.ends_with("_c") && std::ranges::none_of(local_starts, starts_it));
}

}  // namespace

WatchedRank& this_rank() {
  static WatchedRank& only = *new WatchedRank;
  return only;
}

void WatchedRank::open() {
  const char* folder = std::getenv(folder_variable);
  if (folder == nullptr || is_open()) return;
  is_instrumented = is_observing();
  record::Joined joined{.epoch = time_on(CLOCK_REALTIME) - now(),
                        .is_instrumented = is_instrumented ? 1U : 0U,
                        .process = getpid()};
  int threads = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &joined.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &joined.ranks);
  PMPI_Query_thread(&threads);
  joined.has_threads = threads == MPI_THREAD_MULTIPLE ? 1 : 0;
  const auto path = std::string{folder} + '/' + std::to_string(joined.rank) + '-' +
                    std::to_string(getpid()) + journal_extension;
  if (!writer_.open(path.c_str())) {
    std::perror(("heddle watch: cannot write " + path).c_str());
    errno = 0;
    return;
  }

  std::array<char, HOST_NAME_MAX + 1> host{};
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> library{};
  int length = 0;
  gethostname(host.data(), host.size() - 1);
  PMPI_Get_library_version(library.data(), &length);
  add(joined, std::string{host.data()} + '\0' + library.data());
  rank_ = joined.rank;
  process_ = joined.process;
  is_open_ = true;
  pthread_atfork(nullptr, nullptr, [] { this_rank().is_open_ = false; });
  begin();
  note_unwrapped_calls();
  watch_for_death();
}

void WatchedRank::note_unwrapped_calls() {
  for (const auto& module : calls::loaded_modules()) {
    if (module.kind != Kind::other && module.kind != Kind::instrumented) continue;
    module.for_each_import([&](std::string_view symbol, void** /*slot*/) {
      if (!communicates_unseen(calls::mpi_function_named(symbol))) return;
      note_unfollowed(
          record::Unfollowed::calls,
          std::string{symbol} + ", which the program may call and heddle does not record");
    });
  }
}

void WatchedRank::spoil() {
  is_spoilt_ = true;
  // The program's own errno is evidence of how it ends.
  writer_.patch(joined_at + offsetof(record::Joined, error),
                static_cast<std::uint32_t>(std::exchange(errno, 0)));
}

// What follows from an outside cause must not hide it. A program may outlive a fault of its own.
void WatchedRank::note_death(Death death) {
  if (process_ != getpid() ||
      (cause_ != Death::Cause::unseen && cause_ != Death::Cause::own_signal)) {
    return;
  }
  cause_ = death.cause;
  if (death.shortage == 0) death.shortage = shortage_;
  writer_.patch(joined_at + offsetof(record::Joined, death), death);
  sync();
}

// The launcher may end this rank before it can record a death, once another has given up with it.
// Within MPI_Init a library may report a shortage that it then does without.
void WatchedRank::note_shortage(int code) {
  if (!is_open() || process_ != getpid() || cause_ != Death::Cause::unseen) return;
  shortage_ = code;
  if (const std::unique_lock lock{mutex, std::try_to_lock})
    writer_.patch(joined_at + offsetof(record::Joined, death), Death{.shortage = code});
}

std::int64_t WatchedRank::now() { return time_on(CLOCK_MONOTONIC); }

std::size_t WatchedRank::write(std::uint32_t type, std::string_view record, std::string_view tail) {
  const auto used = writer_.bytes().size();
  if (used - forgotten_ > most_resident) forgotten_ = writer_.page_out(forgotten_);
  if (!is_spoilt_ && !writer_.append(type, journal::bytes_of(record), journal::bytes_of(tail)))
    spoil();
  return used + sizeof(journal::Frame);
}

void WatchedRank::set_outcome(std::size_t position, record::Outcome outcome) {
  if (!is_spoilt_) writer_.patch(position + offsetof(record::Called, outcome), outcome);
}

void WatchedRank::set_returned(std::size_t position, std::int64_t time) {
  if (!is_spoilt_) writer_.patch(position + offsetof(record::Called, returned), time);
}

// It is the first caller outside MPI's bindings. The call is the instruction before the return.
WatchedRank::Caller WatchedRank::caller_at(const void* return_address) {
  const auto* module = module_at(address_of(return_address) - 1);
  const Kind kind = module == nullptr ? Kind::other : module->kind;
  Caller caller{address_of(return_address) - 1, false, kind == Kind::mpi};
  if (kind != Kind::fortran_binding) return caller;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& found = *static_cast<Caller*>(data);
        const auto address = static_cast<std::int64_t>(_Unwind_GetIP(frame)) - 1;
        const auto* here = this_rank().module_at(address);
        const bool is_binding = here != nullptr && here->kind == Kind::fortran_binding;
        found.is_fortran = found.is_fortran || is_binding;
        if (!found.is_fortran || is_binding) return _URC_NO_REASON;
        found.address = address;
        return _URC_END_OF_STACK;
      },
      &caller);
  return caller;
}

// A pointer may have been moved back, so that indices can start at 1. Then the first byte that is
// touched tells the block.
WatchedRank::Memory WatchedRank::memory_at(const void* buffer, std::int64_t first_byte) {
  thread_local const Stretch stack = own_stack();
  const Stretch first{address_of(buffer) + first_byte, 1};
  if (stack.overlaps(first)) return {.can_be_compared = true};
  if (heddle_heap_find != nullptr) {
    Block block;
    heddle_heap_find(buffer, &block);
    if (first_byte != 0) heddle_heap_find(reinterpret_cast<const void*>(first.start), &block);
    if (block.start != nullptr) {
      return {record::Side::heap,
              {address_of(block.start), static_cast<std::int64_t>(block.size)},
              true};
    }
  }
  for (const auto& [handle, window] : windows) {
    if (window.allocated.overlaps(first)) return {record::Side::heap, window.allocated, true};
  }
  if (module_at(first.start) == nullptr) return {};
  return {record::Side::global, first, true};
}

WatchedRank::Members WatchedRank::members_of(MPI_Comm communicator) {
  Members members{};
  int is_between_groups = 0;
  MPI_Group group = MPI_GROUP_NULL;
  PMPI_Comm_rank(communicator, &members.member);
  PMPI_Comm_test_inter(communicator, &is_between_groups);
  PMPI_Comm_group(communicator, &group);
  members.ranks = ranks_of(group);
  PMPI_Group_free(&group);
  if (is_between_groups == 0) return members;
  PMPI_Comm_remote_group(communicator, &group);
  members.remote = ranks_of(group);
  PMPI_Group_free(&group);
  return members;
}

std::vector<int> WatchedRank::ranks_of(MPI_Group group) {
  int size = 0;
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Group_size(group, &size);
  if (size == 0) return {};
  std::vector<int> members(static_cast<std::size_t>(size));
  std::vector<int> ranks(members.size());
  std::iota(members.begin(), members.end(), 0);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_translate_ranks(group, size, members.data(), world, ranks.data());
  PMPI_Group_free(&world);
  return ranks;
}

// A sleep before a quarter of the accesses. A few of them are long, so that a whole operation of
// another rank fits between two steps.
void WatchedRank::before_access() {
  static const char* const seed = std::getenv(seed_variable);
  if (seed == nullptr || !is_open()) return;
  thread_local std::mt19937_64 random{calls::hash_of(seed, static_cast<std::uint64_t>(rank_))};
  if (random() % 4 != 0) return;
  const std::uint64_t longest = random() % 8 == 0 ? 500 : 50;
  std::this_thread::sleep_for(std::chrono::microseconds{random() % longest});
}

void WatchedRank::adopt(MPI_Win window) { watch_for_errors(window); }

// Sweeps take a small part of the time.
std::int64_t WatchedRank::before_record() {
  const auto started = now();
  const bool sweeps = started >= next_sweep_;
  note_overrun(sweeps);
  if (!sweeps) return started;
  const auto ended = now();
  next_sweep_ = started + time_between_sweeps * (ended - started);
  return ended;
}

void WatchedRank::note_overrun(bool sweeps) {
  if (heddle_heap_overrun == nullptr || has_overrun_ || !is_open()) return;
  Overrun overrun;
  heddle_heap_overrun(sweeps, &overrun);
  has_overrun_ = overrun.bytes > 0;
  if (!has_overrun_) return;
  const auto site = address_of(overrun.block.caller) - 1;
  module_at(site);
  add(record::Damage{site, static_cast<std::int64_t>(overrun.block.size),
                     static_cast<std::int64_t>(overrun.bytes)});
}

void WatchedRank::sync() {
  if (!writer_.sync()) spoil();
}

}  // namespace heddle::watch

heddle::mpi::calls::Recorder& heddle::mpi::calls::recorder() { return watch::this_rank(); }

void* heddle::mpi::calls::real_function(const char* name) { return library_function(name); }
