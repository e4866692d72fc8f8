// What the stand-in for MPI keeps in one execution.
#pragma once

#include <mpi.h>

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/mpi/call.hpp"

namespace heddle::mpi::standin {

// Numbers the moves of an execution.
using MoveId = std::uint32_t;

// What a call has started, and what its rank may wait for.
class Operation {
 public:
  virtual ~Operation() = default;

  // Its rank is about to wait for it, or to test it.
  virtual void demand() {}
  [[nodiscard]] virtual bool is_ready() const = 0;
  // On its rank, once it is ready. It may be called again.
  virtual void finish(MPI_Status& /*status*/) {}
  virtual void cancel() {}
  // Whether `finish` is still to fill a buffer.
  [[nodiscard]] virtual bool has_a_result() const { return false; }
};

// Something that takes effect at a moment that the search chooses.
class Helper {
 public:
  virtual ~Helper() = default;

  [[nodiscard]] virtual bool is_enabled() const { return true; }
  [[nodiscard]] virtual bool is_owed() const { return true; }
  virtual void move() = 0;

  Call call{};  // That has started it.
  std::uint32_t number = 0;
  MoveId started = 0;
  std::optional<MoveId> moved{};
};

struct Collective;
class Send;
class Receive;
class Transfer;

struct Communicator {
  struct Member {
    std::uint64_t collectives = 0;
    std::deque<std::shared_ptr<Receive>> posted{};
    std::deque<std::shared_ptr<Send>> arrived{};                    // And not received.
    std::map<std::pair<int, int>, std::shared_ptr<Send>> latest{};  // By source and tag.
  };

  explicit Communicator(std::vector<int> members) : ranks{std::move(members)} {}
  [[nodiscard]] int size() const { return static_cast<int>(ranks.size()); }
  Member& operator[](int member) { return queues[member]; }

  std::vector<int> ranks;  // In the world.
  std::map<int, Member> queues{};
  std::map<std::uint64_t, std::shared_ptr<Collective>> open{};
  std::optional<std::vector<int>> dimensions{};  // If it is Cartesian.
  std::vector<int> periods{};
};

struct Attribute {
  int key;
  void* value;
};

struct OwnCommunicator {
  std::shared_ptr<Communicator> shared;
  int member = 0;
  std::vector<Attribute> attributes{};
};

struct Window {
  struct Lock {
    int member;
    bool is_exclusive;
  };
  struct Part {
    std::int64_t base = 0;
    MPI_Aint size = 0;
    int unit = 1;
    std::vector<Lock> locks{};  // Held or asked for, in order of their arrival.
    std::optional<MoveId> exclusive_release{};
    std::vector<MoveId> shared_releases{};  // Since then.
  };
  // From one member to another.
  using Signals = std::map<std::pair<int, int>, std::deque<MoveId>>;

  Window(const std::vector<int>& ranks, int flavour)
      : group{ranks}, parts(ranks.size()), flavour{flavour} {}
  Part& operator[](int member) { return parts[static_cast<std::size_t>(member)]; }

  Communicator group;
  std::vector<Part> parts;
  int flavour;
  int model = MPI_WIN_UNIFIED;
  Signals posts{};
  Signals completions{};
};

struct OwnWindow {
  std::shared_ptr<Window> shared;
  int member = 0;
  bool orders_atomics = true;
  std::vector<std::shared_ptr<Transfer>> transfers{};  // That are not complete.
  std::vector<int> targets{};                          // Of MPI_Win_start, as members.
  std::vector<int> origins{};                          // Of MPI_Win_post.
  std::uint32_t locks = 0;
};

struct Request {
  std::shared_ptr<Operation> operation{};  // Null unless it is active.
  bool is_persistent = false;
};

struct Keyval {
  MPI_Comm_copy_attr_function* copy;
  MPI_Comm_delete_attr_function* destroy;
  void* state;
};

// A rank's handles of one kind. The lowest that is free is given out.
template <class Handle, class Object>
class Handles {
 public:
  // `nth` gives the handle of each number.
  template <class Nth>
  Handle add(Object object, Nth nth) {
    for (std::size_t n = first_free_;; ++n) {
      if (objects_.contains(nth(n))) continue;
      first_free_ = n + 1;
      return objects_.emplace(nth(n), Entry{std::move(object), n}).first->first;
    }
  }
  void add_predefined(Handle handle, Object object) {
    objects_.emplace(handle, Entry{std::move(object), SIZE_MAX});
  }
  // Null if there is none.
  Object* find(Handle handle) {
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : &found->second.object;
  }
  void remove(Handle handle) {
    if (const auto old = objects_.extract(handle))
      first_free_ = std::min(first_free_, old.mapped().number);
  }

 private:
  struct Entry {
    Object object;
    std::size_t number;
  };

  std::map<Handle, Entry> objects_;
  std::size_t first_free_ = 0;
};

}  // namespace heddle::mpi::standin
