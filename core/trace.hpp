// A history, plus where it came from and, where recorded, its steps. docs/reference/traces.md has
// the format.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/layout.hpp"
#include "core/scenario.hpp"
#include "core/value_pool.hpp"
#include "heddle/settings.hpp"
#include "heddle/step.hpp"

namespace heddle {

// Something that only the runner could see. The checker decides what it means.
struct Fault {
  enum class Type : std::uint8_t {
    invalid_access,
    data_race,
    check,
    crash,
    blocked,  // On a machine, the actor waits and nothing can wake it.
    gave_up,  // On a backend, the actor waited for as long as its patience lasted.
    hang,     // The actor took no step for a long time.
    limit,
    killed,
    nondeterminism,
    livelock,     // On a machine, all that happened `since` can repeat for ever.
    mismatch,     // The lanes of a group did not all come to one step.
    invariant,    // The message is the name of the one that a write made false.
    unsupported,  // A program did what heddle cannot follow.
  };

  // How many times the usual wait makes giving up more than a suspicion.
  static constexpr std::uint32_t full_patience = 100;

  Type type{};
  std::string message{};
  Time time{};
  Site site{};
  std::vector<std::uint32_t> operations{};  // That of the faulting actor first.
  std::uint32_t patience = 0;               // Of an actor that gave up,
  Time since{};                             // and when it began to wait, or a cycle began.
  std::string output{};                     // What the workers printed, with any backtrace.
  std::string stacks{};                     // Of a program's threads, each under a heading.
};

using Facts = std::map<std::string, std::string>;

// Those of a backend that say what a data race is: the machine that the protocol is meant for, and
// the sizes of a block and of a warp.
constexpr const char* meant_for_fact = "meant-for";
constexpr const char* warps_fact = "warps";
constexpr const char* lanes_fact = "lanes";

// What a trace's operations are.
enum class TraceKind : std::uint8_t {
  history,    // Those of someone else's system, with nothing else known.
  protocol,   // The calls of a scenario.
  litmus,     // The threads of a litmus test.
  mpi_calls,  // The MPI calls of a program.
  program,    // The threads of a compiled program, and the calls that it recorded.
};

class Overrides;

// What all traces of a run have in common.
struct Origin {
  TraceKind kind = TraceKind::protocol;
  std::string protocol{};
  Route route{};
  std::string spec{};
  std::vector<std::string> properties{};  // Those that must always hold.
  Settings settings{};
  std::uint64_t seed = 0;
  std::string machine{};
  std::string backend{};
  bool emulated = true;
  std::uint32_t group =
      1;          // How many successive actors make one operation. The first stands for all.
  Facts facts{};  // The build's commit, the launcher's line, versions, the job's id.
  // Of a run that changes what lines do. A file has only their `changes_fact`.
  std::shared_ptr<Overrides> overrides{};
};

// In a file, this backend is what marks a trace of MPI calls.
constexpr const char* watch_backend = "watch";

// These say how a file was compiled and run. In a file, the first marks a trace of a program.
constexpr const char* program_fact = "program";
constexpr const char* source_fact = "source";  // That registers the protocol.
constexpr const char* litmus_fact = "litmus";  // The file that has the test.
constexpr const char* flags_fact = "flags";
constexpr const char* arguments_fact = "arguments";
constexpr const char* ignored_races_fact = "ignore-race";  // A line for each.
constexpr const char* changes_fact = "changes";            // A line for each.
constexpr const char* ranks_fact = "ranks";                // It marks a program that uses MPI.
constexpr const char* cuda_fact = "cuda";                  // It marks one that uses CUDA.
// The first names of a program's trace. They are of what its threads do outside recorded calls.
constexpr std::array<const char*, 2> thread_bodies{"main", "thread"};
// The protocol holds objects of its own, so its steps are not all that orders its actors.
constexpr const char* holds_objects_fact = "holds-objects";

// Whether a trace names all that is needed to run it again.
inline bool can_replay(const Origin& origin) {
  return origin.kind != TraceKind::history &&
         (origin.kind != TraceKind::mpi_calls || origin.facts.contains(program_fact));
}

// Where a rank ran. Its timestamps have been moved by `offset` and widened by `uncertainty`
// already.
struct RankHost {
  std::string host{};
  std::int64_t clock_offset = 0;
  std::int64_t clock_uncertainty = 0;
};

// One transition of a machine: who moves, and which of its alternatives it takes.
struct Move {
  std::uint32_t agent = 0;
  std::uint32_t variant = 0;

  friend bool operator==(Move, Move) = default;
};

// A step of a weak machine that did not meet the latest write. Both numbers are indices of steps.
struct Reordering {
  enum class Type : std::uint8_t {
    stale,  // It read an older value, or went before `write` in the order of writes.
    early,  // It read what `write` wrote later.
  };

  Type type{};
  std::uint32_t step = 0;
  std::uint32_t write = 0;
};

// One operation returned before something that happens before another's call. Both numbers are
// indices of operations, and of two actors.
struct HappensBefore {
  std::uint32_t earlier = 0;
  std::uint32_t later = 0;
};

// A copy shares the original's values, and stays whole when the original is restarted.
struct Trace {
  std::shared_ptr<const Origin> origin;  // Null for a bare history.
  std::shared_ptr<const Layout> layout;
  Scenario scenario;
  std::uint64_t round_seed = 0;
  std::vector<RankHost> ranks;
  bool is_held_back = false;       // Remote accesses were issued only when they had to be complete.
  std::uint8_t delay_pattern = 0;  // Which of a backend's it had. A file does not keep that.

  std::vector<std::string> names;  // Of the operations, and of the scenario's methods.
  std::vector<Value> actors;       // What a file called each actor. If empty, their numbers.
  std::vector<Value> timestamps;  // If a file's timestamps fit no Time, each Time is an index here.
  std::vector<Operation> operations;

  bool has_steps = false;
  std::vector<Step> steps;
  std::vector<Mark> marks;
  std::vector<Fault> faults;
  std::vector<std::byte> memory;  // At the end of the round; empty if that was not reached.
  std::vector<Move> schedule;
  std::vector<Reordering> reorderings;  // In order of their steps.
  bool has_happens_before = false;      // Only a weak machine knows it.
  std::vector<HappensBefore> happens_before;

  std::shared_ptr<ValuePool> values = std::make_shared<ValuePool>();

  [[nodiscard]] TraceKind kind() const { return origin ? origin->kind : TraceKind::history; }

  // Forgets what happened, and keeps what it was a trace of.
  void restart();

  // What a step read or wrote, if it is more than a word: an array of words.
  Value words(std::span<const std::byte> bytes);
};

// An actor that `--set crashes` stops leaves this mark.
constexpr const char* crash_mark = "crashed";
bool has_a_crashed_actor(const Trace& trace);

inline bool is_a_threads_body(const Trace& trace, const Operation& operation) {
  return trace.kind() == TraceKind::program && operation.name < thread_bodies.size();
}
// The argument of such an operation names the thread and what it runs: "block 0 thread 3: scan".
inline bool is_of_a_device(const Trace& trace, const Operation& operation) {
  return is_a_threads_body(trace, operation) && operation.arg.type() == Value::Type::text;
}
// Of a group, the first lane's operation stands for all.
inline bool is_for_the_spec(const Trace& trace, const Operation& operation) {
  return !trace.origin || (number(operation.actor) % trace.origin->group == 0 &&
                           !is_a_threads_body(trace, operation));
}

bool has_fault(const Trace& trace, Fault::Type type);

// "insert_after(0, 1)"
std::string describe_call(const Trace& trace, const Operation& operation);
// "insert_after(0, 1) -> true"
std::string describe(const Trace& trace, const Operation& operation);
// "rank 1" or "actor 1"
std::string describe(const Trace& trace, Actor actor);
// "packed.cpp:24"
std::string describe(Site site);
// JSON for people: "[1, 2]", and not too long.
std::string describe(Value value);

}  // namespace heddle
