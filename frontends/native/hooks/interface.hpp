// What the hooks that are linked into a program share with whoever runs it. It needs only libc.
//
// A program that runs alone has its hooks pass each call on. Under the model they ask the runtime
// instead, on another stack. So a thread's own stack holds only what its own code left there.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/death.hpp"
#include "heddle/step.hpp"

namespace heddle::native {

// Each is followed by its arguments. Those that can fail give an errno.
enum class Call : std::uint8_t {
  read,   // address, size
  write,  // address, size
  read_volatile,
  write_volatile,
  atomic,  // address, operand, expected
  fence,
  pause,
  allocate,  // size, alignment, whether of zeros
  free,      // address, the size of one that libc allocated
  size_of,   // address

  spawn,                   // function, argument, handle; the `second` says whether it is detached
  join,                    // thread; its result is the `second`
  detach,                  // thread
  finish,                  // result
  exit,                    // status
  at_exit,                 // function, argument
  at_thread_exit,          // function, argument
  next_exit_handler,       // gives a function or 0; its argument is the `second`
  next_thread_destructor,  // the same
  create_key,              // destructor
  delete_key,              // key
  get_key,                 // key
  set_key,                 // key, value
  thread_number,

  lock,             // mutex, deadline
  unlock,           // mutex
  lock_spinlock,    // address, deadline
  unlock_spinlock,  // address
  lock_shared,      // address, deadline
  lock_exclusive,   // address, deadline
  unlock_rwlock,    // address
  take_semaphore,   // address, deadline
  post_semaphore,   // address
  meet,             // barrier; gives whether it came last
  begin_once,       // address, size; gives whether the caller is to do it
  end_once,         // address, size, whether it is done
  wait,             // condition variable, mutex, deadline
  notify,           // condition variable, how many
  wait_on_futex,    // address, value, deadline
  wake_futex,       // address, how many

  opened,  // a stream or a descriptor, and its Close
  closed,  // the same stream or descriptor
  read_clock,
  sleep,  // deadline
  random,
  seed_random,    // seed
  fail,           // assertion
  refuse,         // the name of a function
  record_call,    // op, key, arg
  record_return,  // result
  run,            // function, argument: heddle's own code, on behalf of the thread
};

// A deadline is in nanoseconds, on the thread's clock, or from now if it has this bit.
constexpr Word from_now = Word{1} << 63U;
constexpr Word at_once = 0;
constexpr Word never = ~Word{0};

using Close = int (*)(Word file);

// It fills one register.
struct alignas(Word) Request {
  Call call{};
  std::uint8_t size = 0;
  Action action{};
  Order order{};
  Order order_if_lost{};
  bool is_weak = false;
  std::uint16_t unused = 0;
};

// One call of an instrumented function.
struct Frame {
  const void* returns_to;
  const void* entry;
  Word stack_pointer;
  Word frame_pointer;
  Word callers;  // The runtime's number for them, or 0.
};

// Of one thread under the model.
struct Context {
  Frame* top = nullptr;  // The one below the first has the highest stack pointer.
  std::byte* runtime_stack = nullptr;
  const std::byte* registers = nullptr;  // While it asks: where its state begins.
  Word second = 0;                       // Another result, or the upper word of an operand.
  Word expected_high = 0;
  bool has_lost_swap = false;
  // Clang's hook for a swap is not told whether it is weak, and cannot say that it has failed so.
  enum class WeakSwap : std::uint8_t { none, announced, lost } weak_swap{};
};

struct Range {
  Word begin = 0;
  Word end = 0;

  [[nodiscard]] bool contains(Word address) const { return address - begin < end - begin; }
};

// Thread n has its stack and its heap in the nth area, so that addresses are the same in each run.
constexpr Word area_size = Word{1} << 32U;
constexpr std::uint32_t most_threads = 256;
constexpr Range areas{0x2000'0000'0000, 0x2000'0000'0000 + (most_threads + 1) * area_size};

// One run on real threads, in memory that its supervisor shares.
struct Round {
  std::uint64_t seed = 0;
  bool has_delays = false;
  // The supervisor clears these, to see whether they are set again.
  std::atomic<bool> has_changed{false};
  std::array<std::atomic<bool>, 256> has_looked{};  // By the thread's id, modulo their number.
  std::atomic<std::int32_t> timed_waits{0};
  Death death{};
  const void* instruction = nullptr;  // Of a failure.
  std::array<char, 512> assertion{};
};

// What a thread does that orders it with others. Each comes with an address, as a key.
enum class Sync : std::uint8_t {
  release,
  acquire,
  relaxed_store,
  relaxed_load,
  fork,     // A release, to threads that are about to `enter`.
  enter,    // An acquire, at the start of a thread's work,
  leave,    // and a release at its end,
  end,      // or at the end of the thread.
  section,  // It goes on in that section of OpenMP, or with 0 in none.
  lost,     // It is ordered in a way that cannot be reported.
};

// Whoever watches a program that runs on real threads.
struct Observer {
  // It may give a range of which it need not hear until `version` changes.
  Range (*access)(Word address, Word size, bool is_write, const void* return_address);
  const std::atomic<std::uint64_t>* version;
  void (*sync)(Sync sync, Word key);
  // Whether to report on a thread that this code makes.
  bool (*follows)(const void* creator);
};

using Main = int (*)(int, char**, char**);

struct Hooks {
  Context* running = nullptr;     // Null while heddle's own code runs.
  Context* allocating = nullptr;  // Of code that the model does not run, but for its heap.
  Word (*serve)(Request request, const void* caller, Word a, Word b, Word c) = nullptr;
  Round* round = nullptr;
  const Observer* observer = nullptr;

  // libc, the loader, the unwinder and Fortran's library. Their calls are passed on, and their
  // state is not reset.
  std::array<Range, 4> system{};
  Range early_heap{};  // What libraries' constructors have allocated.

  Word (*ask)(Request request, const void* caller, Word a, Word b, Word c) = nullptr;
  // The first function on a thread's stack. It never returns.
  void (*run_thread)(Context* self, Word function, Word argument) = nullptr;
  void (*exit)(int status) = nullptr;
  void (*start)() = nullptr;  // Runs the program as if it were alone.
  int (*open_recording)(const char* folder, int rank) = nullptr;
};

// heddle sets it for a program that it runs. The library has `heddle_take_over`, which is called
// before the program's constructors. It never returns.
constexpr const char* engine_variable = "HEDDLE_ENGINE";
using TakeOver = void (*)(Main main, int argc, char** argv);

}  // namespace heddle::native
