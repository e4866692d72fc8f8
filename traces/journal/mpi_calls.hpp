// What the preloaded library writes of a program's MPI calls, in one journal for each rank. Only
// the build that wrote them reads them. No record has padding, so that its bytes can be hashed.
#pragma once

#include <array>
#include <cstdint>

#include "base/death.hpp"

namespace heddle::journal::mpi {

enum Type : std::uint32_t {
  joined = 100,
  module,
  datatype,
  shape,
  called,
  window,
  attached,
  damage
};

constexpr const char* extension = ".calls";
constexpr const char* folder_variable = "HEDDLE_WATCH_FOLDER";
constexpr const char* seed_variable = "HEDDLE_WATCH_SEED";  // Set only for delays.

constexpr std::int64_t unknown = -1;
constexpr std::uint32_t slots = 1024;

// The first record. Its tail is the host's name, a NUL, and the library's.
struct Joined {
  static constexpr Type type = joined;
  std::int32_t rank;
  std::int32_t ranks;
  std::uint32_t has_threads;  // Several threads may call MPI at once.
  std::uint32_t error;        // Of the write after which recording stopped.
  std::int32_t process;
  Death death;  // Filled in when it comes, so that it needs no room.
};

// Its tail is a path. Modules are numbered from 1, and the first is the program.
struct Module {
  static constexpr Type type = module;
  std::uint32_t number;
};

struct Site {
  std::uint32_t module;
  std::uint32_t is_fortran;
  std::uint64_t offset;
};

// `count` elements of one predefined type.
struct Run {
  std::array<char, 40> name;
  std::int64_t size;
  std::int64_t count;
};

struct Stretch {
  std::int64_t start;
  std::int64_t size;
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

// What a rank sends or receives in one call.
struct Side {
  enum Form : std::uint32_t {
    absent,
    one,      // `count` items, whoever the peer.
    each,     // `count` items for each peer in turn.
    varying,  // The shape's tail has a count for each peer, then a displacement for each.
  };

  std::array<char, 56>
      names;  // Of the arguments: "sendbuf sendcount sendtype", or with displs too.
  std::uint64_t datatype;
  Stretch block;  // The heap block around the buffer, from the buffer. Its size may be unknown.
  std::int32_t count;
  Form form;
};

// All of a call but its times. A loop writes it once, and then only refers to its slot.
struct Shape {
  static constexpr Type type = shape;
  std::array<char, 32> name;
  Site site;
  std::uint64_t communicator;  // The same on all its members, or 0 if the call is not matched.
  std::int32_t member;
  std::int32_t members;
  std::int32_t peer;  // The root, the target, or whom it sends to or receives from; or unknown.
  std::uint32_t slot;
  std::array<char, 16> reduction;
  std::uint64_t window;
  std::int64_t displacement;
  Side send;
  Side receive;
};

struct Called {
  static constexpr Type type = called;
  std::int64_t returned;  // Filled in afterwards.
  std::int64_t time;
  std::uint64_t slot;
};

struct Window {
  static constexpr Type type = window;
  std::uint64_t id;
  std::int64_t size;  // Unknown if it is dynamic.
  std::int32_t unit;
  std::int32_t member;
};

struct Attached {
  static constexpr Type type = attached;
  std::uint64_t window;
  Stretch region;
};

// A heap block's guard was overwritten. It was seen before the next call, or if none follows, in a
// crash.
struct Damage {
  static constexpr Type type = damage;
  Site allocated;
  std::int64_t size;
  std::int64_t bytes;
};

}  // namespace heddle::journal::mpi
