// What is recorded of one rank of an MPI program, in the order in which it happens. Only the build
// that wrote the records reads them. None has padding, so that its bytes can be hashed.
#pragma once

#include <array>
#include <cstdint>

#include "base/death.hpp"

namespace heddle::mpi {

constexpr const char* journal_extension = ".calls";
constexpr const char* folder_variable = "HEDDLE_WATCH_FOLDER";
constexpr const char* seed_variable = "HEDDLE_WATCH_SEED";  // Set only for delays.

// MPI's own numbers for these differ from one library to the next.
constexpr std::int32_t unknown = -1;
constexpr std::int32_t any_rank = -2;
constexpr std::int32_t no_rank = -3;
constexpr std::int32_t all_ranks = -4;
constexpr std::int32_t any_tag = -1;

struct Stretch {
  std::int64_t start;
  std::int64_t size;

  [[nodiscard]] std::int64_t end() const { return start + size; }
  [[nodiscard]] bool overlaps(Stretch other) const {
    return start < other.end() && other.start < end();
  }
};

// What a call is to the rules.
enum class Role : std::uint8_t {
  other,
  collective,
  finalize,
  message,  // It sends, receives, or does both.
  probe,
  wait,
  free_request,
  create_window,
  free_window,
  attach,
  detach,
  access,
  fence,
  lock,
  unlock,
  flush,
  flush_local,
  sync,
  post,
  start,
  complete,
  wait_for_origins,
  load,  // These three are the program's own.
  store,
  free,
};

// Whom a member of a collective call hears from.
enum class Pattern : std::uint8_t {
  unknown,
  barrier,  // All, though no data moves.
  all,      // Each that it has a count for.
  root,
  prefix,
  exclusive_prefix,
};

enum Trait : std::uint32_t {
  from_fortran = 1U << 0U,
  gives_request = 1U << 1U,
  may_fail = 1U << 2U,  // It is a test, or it waits for any of several.
  synchronous = 1U << 3U,
  buffered = 1U << 4U,
  exclusive = 1U << 5U,
  no_check = 1U << 6U,
  no_precede = 1U << 7U,
  no_succeed = 1U << 8U,
  atomic = 1U << 9U,
  writes_target = 1U << 10U,
  dynamic = 1U << 11U,
  replaces_buffer = 1U << 12U,  // It receives where it has sent from.
};

enum class Spread : std::uint8_t {
  absent,
  one,      // `count` items, whoever the peer.
  each,     // `count` items for each peer in turn.
  varying,  // There is a count for each peer, and a displacement.
};

// A Returned record follows each of the others, unless it never returns.
constexpr bool is_instant(Role role, std::uint32_t traits) {
  return (traits & gives_request) != 0 || role == Role::access || role == Role::attach ||
         role == Role::detach || role == Role::sync || role == Role::post;
}

namespace record {

enum Type : std::uint32_t {
  joined = 200,
  module,
  text,
  datatype,
  communicator,
  shape,
  called,
  returned,
  completed,
  alias,
  touched,
  ordered,
  changed,
  damage,
  unfollowed,
};

// The first record of a journal. Its tail is the host's name, a NUL, and the library's.
struct Joined {
  static constexpr Type type = joined;
  std::int64_t epoch;  // The wall clock's time when the host's steady clock was 0.
  std::int32_t rank;
  std::int32_t ranks;
  std::uint32_t has_threads;  // Several threads may call MPI at once.
  std::uint32_t is_instrumented;
  std::uint32_t error;  // Of the write after which recording stopped.
  std::int32_t process;
  Death death;  // Filled in when it comes, so that it needs no room.
  std::uint32_t unused;
};

// Its tail is a path. The first is the program.
struct Module {
  static constexpr Type type = module;
  Stretch whole;
  std::int64_t bias;  // From an address in its file to one in memory.
};

// Its tail is a name, or several.
struct Text {
  static constexpr Type type = text;
  std::uint64_t id;
};

// `count` elements of one predefined type.
struct Run {
  std::array<char, 40> name;
  std::int64_t size;
  std::int64_t count;
};

// Its signature is its runs, `repeats` times. Its tail is the runs, then the stretches of bytes
// that it covers. There are none of either if there would be too many.
struct Datatype {
  static constexpr Type type = datatype;
  std::uint64_t id;
  std::int64_t size;
  std::int64_t extent;
  Stretch hull;  // The true lower bound and extent.
  std::int64_t repeats;
  std::uint32_t runs;
  std::uint32_t has_addresses;  // Its displacements may lead from one variable to another.
};

// Its tail has each member's rank in the world, and then those of any remote group.
struct Communicator {
  static constexpr Type type = communicator;
  std::uint64_t id;  // The same on all its members.
  std::int32_t member;
  std::int32_t members;
};

// What a rank sends, receives or accesses in one call.
struct Side {
  enum Storage : std::uint16_t { elsewhere, heap, global };

  std::uint64_t names;  // Of the arguments: "sendbuf sendcount sendtype", or with displs too.
  std::uint64_t datatype;
  Stretch block;  // On the heap, the one around the buffer. Of a global, only its first byte.
  std::int64_t count;
  Storage storage;
  Spread spread;
  bool is_in_place;
  std::uint32_t unused;
};

// What stays the same when a loop makes a call again. It is written once, and then only its slot
// is named. Its tail has the counts and displacements of each varying side, and then any group.
struct Shape {
  static constexpr Type type = shape;
  static constexpr std::uint32_t slots = 4096;
  std::uint64_t name;
  std::uint64_t reduction;
  std::int64_t site;
  std::uint64_t communicator;  // Or that of its window. It is 0 if it is not followed.
  std::uint64_t window;
  std::int64_t compared;  // The address of what a swap expects.
  std::int32_t peer;      // The root, the target, or whom it sends to.
  std::int32_t source;
  std::int32_t unit;
  std::uint32_t traits;
  Role role;
  Pattern pattern;
  std::uint16_t slot;
  std::uint32_t unused;
  Side send;
  Side receive;
  Side target;
};

// What a call turns out to have met.
struct Outcome {
  static constexpr std::int32_t undone = -5;  // As a source: it has failed or was cancelled.

  std::int32_t source = unknown;
  std::int32_t tag = 0;
  std::int64_t amount = unknown;  // The bytes of a message, or the base of a window.
};

// Threads are numbered from 0. One that has this bit too is ordered by what heddle cannot see.
constexpr std::uint16_t unfollowed_thread = 0x8000;

// A rank's calls are numbered from 0, and a request has the number of its call.
struct Called {
  static constexpr Type type = called;
  std::int64_t time = 0;
  std::int64_t returned = unknown;  // Filled in afterwards,
  Outcome outcome{};                // and so is this.
  std::int64_t send = 0;            // The addresses of its buffers.
  std::int64_t receive = 0;
  // A displacement, a window's size, the tag that it awaits, or the request that it frees.
  std::int64_t operand = 0;
  std::int32_t tag = 0;
  std::uint16_t slot = 0;
  std::uint16_t thread = 0;
};

struct Returned {
  static constexpr Type type = returned;
  std::int64_t time;
  std::uint64_t thread;
};

struct Completed {
  static constexpr Type type = completed;
  std::int64_t time;
  std::uint64_t request;
  std::uint64_t thread;
};

// Where this rank sees a member's part of a shared window.
struct Alias {
  static constexpr Type type = alias;
  std::uint64_t window;
  std::int64_t member;
  Stretch bytes;
};

// Loads or stores of one instruction since the thread's last record, or a call of free.
struct Touched {
  static constexpr Type type = touched;
  std::int64_t site;
  Stretch bytes;
  std::uint32_t thread;
  Role role;
  std::array<std::uint8_t, 3> unused;
};

// A thread's part in a lock, a barrier or an atomic of the processor.
struct Ordered {
  static constexpr Type type = ordered;
  enum How : std::uint32_t {
    release,
    acquire,
    leave,    // A release, after which it does nothing until it acquires.
    section,  // It goes on in OpenMP's section `key`, or with 0 in none.
  };

  std::int64_t time;
  std::int64_t key;
  std::uint32_t thread;
  How how;
};

// What an earlier call was still sending from holds other bytes by now.
struct Changed {
  static constexpr Type type = changed;
  Stretch bytes;
  std::uint64_t call;
};

// A heap block's guard was overwritten. It was seen before the next call, or if none follows, in a
// crash.
struct Damage {
  static constexpr Type type = damage;
  std::int64_t allocated;
  std::int64_t size;
  std::int64_t bytes;
};

// Something happens that is not recorded. Its tail says what, as a noun phrase.
struct Unfollowed {
  static constexpr Type type = unfollowed;
  enum Loss : std::uint64_t { arguments, some_accesses, order_of_threads, calls };

  Loss loss;
};

}  // namespace record
}  // namespace heddle::mpi
