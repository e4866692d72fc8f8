// Answers the hooks of a rank: its accesses, its heap, and the rest of what it asks of libc.
#include <fmt/format.h>
#include <pthread.h>

#include <bit>
#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "frontends/mpi/standin/entries.hpp"
#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

using Hook = native::Call;

constexpr Word start_of_time = Word{1'700'000'000} * 1'000'000'000;
constexpr Word size_of_a_null_page = 4096;

Stretch stretch_of(Word address, Word size) {
  return {static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
}

[[noreturn]] void fail_at(const std::string& what) {
  simulation().fail(Fault::Type::invalid_access, what);
  simulation().check();
  std::abort();
}

// The ranks share one process here, but must not notice.
void require_own(Rank& rank, Word address, Word size, const char* verb) {
  if (address < size_of_a_null_page)
    fail_at(fmt::format("tried to {} through a null pointer", verb));
  if (!native::areas.contains(address) || rank.thread.stack.contains(address)) return;
  const Word owner = native::Thread::owner_of(address);
  native::Thread& shared = simulation().shared_memory;
  if (owner != rank.thread.number && owner != shared.number)
    fail_at(
        fmt::format("tried to {} at {:#x}, which is an address of rank {}", verb, address, owner));
  native::Thread& area = owner == shared.number ? shared : rank.thread;
  if (!area.has_in_heap(address)) return;
  const auto* block = area.heap.nearest(address);
  if (block == nullptr) fail_at(fmt::format("tried to {} where nothing is allocated", verb));
  if (block->bytes.begin > address || address + size > block->bytes.end) {
    fail_at(fmt::format("tried to {} {} at offset {} of a block of {}", verb, counted(size, "byte"),
                        static_cast<std::int64_t>(address - block->bytes.begin),
                        counted(block->bytes.end - block->bytes.begin, "byte")));
  }
  if (block->is_freed) fail_at(fmt::format("tried to {} in a block that it had freed", verb));
}

// A loop may poll memory and never call MPI.
void look_for_a_spin(Rank& rank) {
  constexpr std::uint64_t fewest_between_looks = 1024;
  const auto* start = rank.thread.context.registers;
  const auto depth = rank.thread.stack.end - reinterpret_cast<Word>(start);
  if (++rank.state.accesses < std::max<std::uint64_t>(fewest_between_looks, std::bit_ceil(depth)))
    return;
  rank.state.accesses = 0;
  simulation().visit({start, depth});
}

void access(Rank& rank, Word address, Word size, bool is_write) {
  require_own(rank, address, size, is_write ? "store" : "load");
  look_for_a_spin(rank);
  const Stretch bytes = stretch_of(address, size);
  if (is_write) note_store(bytes);
  const auto instruction = calls::RecentAccesses::instruction_at(rank.thread.caller, is_write);
  rank.access(rank.recording, instruction, bytes);
  const auto& recent = rank.recording.accesses;
  if (!is_write && recent.entries[recent.index_of(instruction)].floor != unknown)
    simulation().look_at(rank, rank.number, bytes);
}

// The search chooses when it happens, and the rank then does it.
class SharedAtomic final : public Helper {
 public:
  SharedAtomic(Stretch bytes, bool writes) : bytes_{bytes}, writes_{writes} {}
  void move() override { simulation().touch(space_of_shared_memory, bytes_, writes_); }

 private:
  Stretch bytes_;
  bool writes_;
};

Word changed_by(Action action, Word found, Word operand, Word expected) {
  switch (action) {
    case Action::load: return found;
    case Action::add: return found + operand;
    case Action::bit_and: return found & operand;
    case Action::bit_or: return found | operand;
    case Action::bit_xor: return found ^ operand;
    case Action::compare_swap: return found == expected ? operand : found;
    default: return operand;
  }
}

Word processors_atomic(Rank& rank, native::Request request, Word address, Word operand,
                       Word expected) {
  if (request.size > sizeof(Word)) simulation().lack("an atomic of 16 bytes");
  require_own(rank, address, request.size, "use an atomic");
  const Stretch bytes = stretch_of(address, request.size);
  const bool is_shared = native::Thread::owner_of(address) == simulation().shared_memory.number;
  if (is_shared) {
    const auto* start = rank.thread.context.registers;
    simulation().visit({start, rank.thread.stack.end - reinterpret_cast<Word>(start)});
    simulation().leave_out("The processor's atomics on a shared window were all taken as seq_cst.");
    const auto helper = std::make_shared<SharedAtomic>(bytes, request.action != Action::load);
    simulation().start(helper);
    simulation().await({[&] { return helper->moved.has_value(); }});
    simulation().turn().follow(*helper->moved);
  } else {
    look_for_a_spin(rank);
  }
  Word found = 0;
  std::memcpy(&found, reinterpret_cast<void*>(address), request.size);
  const Word left = changed_by(request.action, found, operand, expected);
  rank.thread.context.has_lost_swap = found != expected;
  if (request.action != Action::store)
    rank.order(rank.recording, record::Ordered::acquire, bytes.start, true);
  if (left != found) {
    rank.order(rank.recording, record::Ordered::release, bytes.start, true);
    note_store(bytes);
    std::memcpy(reinterpret_cast<void*>(address), &left, request.size);
  }
  simulation().look_at(rank, rank.number, bytes);
  return found;
}

// A rank has one thread. Its locks are the real ones, since Fortran's library may take one itself
// and leave the program's frame to give it back.
Word answer_for_a_lock(Hook call, Word lock, Word deadline) {
  auto* mutex = reinterpret_cast<pthread_mutex_t*>(lock);
  auto* rwlock = reinterpret_cast<pthread_rwlock_t*>(lock);
  const int error = call == Hook::lock             ? pthread_mutex_trylock(mutex)
                    : call == Hook::unlock         ? pthread_mutex_unlock(mutex)
                    : call == Hook::lock_shared    ? pthread_rwlock_tryrdlock(rwlock)
                    : call == Hook::lock_exclusive ? pthread_rwlock_trywrlock(rwlock)
                                                   : pthread_rwlock_unlock(rwlock);
  if (error == EBUSY && deadline != native::at_once) simulation().lack("for a lock that is held");
  return static_cast<Word>(error);
}

Word answer_of_libc(Rank& rank, Hook call, Word a, Word b, Word c) {
  RankState& state = rank.state;
  switch (call) {
    case Hook::at_exit:
    case Hook::at_thread_exit: state.exit_handlers.push_back({a, b}); return 0;
    case Hook::next_exit_handler: {
      if (state.exit_handlers.empty()) return 0;
      const auto [function, argument] = state.exit_handlers.back();
      state.exit_handlers.pop_back();
      rank.thread.context.second = argument;
      return function;
    }
    case Hook::lock:
    case Hook::unlock:
    case Hook::lock_shared:
    case Hook::lock_exclusive:
    case Hook::unlock_rwlock: return answer_for_a_lock(call, a, b);
    case Hook::create_key: return state.specifics.emplace(state.specifics.size(), 0).first->first;
    case Hook::get_key: return state.specifics[a];
    case Hook::set_key: state.specifics[a] = b; return 0;
    case Hook::begin_once: return *reinterpret_cast<const char*>(a) == 0 ? 1 : 0;
    case Hook::end_once: *reinterpret_cast<char*>(a) = static_cast<char>(2 * c); return 0;
    case Hook::opened: state.files.insert({a, reinterpret_cast<native::Close>(b)}); return 0;
    case Hook::closed: state.files.erase(a); return 0;
    case Hook::read_clock: return start_of_time + read_clock();
    case Hook::sleep:
      state.clock += (a & native::from_now) != 0 ? a - native::from_now : 0;
      return 0;
    case Hook::random: rank.spins.note_effect(); return static_cast<Word>(rank.draw());
    case Hook::seed_random:
      state.random_seed = static_cast<unsigned>(a);
      state.is_random_seeded = false;
      return 0;
    case Hook::thread_number: return rank.thread.number;
    case Hook::spawn: simulation().lack("pthread_create in a program that uses MPI");
    case Hook::lock_spinlock:
    case Hook::wait:
    case Hook::wait_on_futex:
    case Hook::take_semaphore:
    case Hook::meet:
    case Hook::finish:
    case Hook::join: simulation().lack("a function for threads in a program that uses MPI");
    case Hook::refuse: simulation().lack(reinterpret_cast<const char*>(a));
    case Hook::record_call:
      simulation().leave_out("The calls that it recorded with heddle/record.h were not checked.");
      return 0;
    default: return 0;
  }
}

Word answer(Rank& rank, native::Request request, Word a, Word b, Word c) {
  switch (request.call) {
    case Hook::read:
    case Hook::read_volatile: access(rank, a, b, false); return 0;
    case Hook::write:
    case Hook::write_volatile: access(rank, a, b, true); return 0;
    case Hook::run: return make_call(a);
    case Hook::atomic: return processors_atomic(rank, request, a, b, c);
    case Hook::allocate: return allocate(a, b, c != 0);
    case Hook::free: free_block(a, b); return 0;
    case Hook::size_of: {
      const auto* block = rank.thread.heap.nearest(a);
      return block != nullptr && block->bytes.begin == a ? block->bytes.end - a : 0;
    }
    case Hook::exit: simulation().exit(static_cast<int>(a));
    case Hook::fail:
      simulation().fail(Fault::Type::check,
                        fmt::format("failed the assertion `{}`",
                                    abridged(reinterpret_cast<const char*>(a), 200)));
      simulation().check();
      return 0;
    default: return answer_of_libc(rank, request.call, a, b, c);
  }
}

}  // namespace

void note_store(Stretch bytes) {
  Rank& rank = self();
  if (!rank.thread.stack.contains(static_cast<Word>(bytes.start))) rank.spins.note_store(bytes);
}

// A loop that waits for the clock gets there in few tries.
Word read_clock() {
  constexpr Word shortest_tick = 1000;
  RankState& state = self().state;
  self().spins.note_effect();
  simulation().leave_out(
      "Each rank's clock ran at one rate of its own, so what depends on the time was tried only "
      "one way.");
  const Word tick = std::clamp<Word>(state.clock / 16, shortest_tick, 100'000'000);
  return state.clock += tick + tick * (self().thread.number % 4) / 4;
}

Word allocate(Word size, Word alignment, bool of_zeros) {
  self().spins.note_effect();
  const Word block = self().thread.heap.allocate(size, alignment, of_zeros, 0);
  if (block == 0 && size < native::area_size)
    simulation().fail(Fault::Type::limit, "allocated more than the 1 GiB that a rank has");
  return block;
}

void free_block(Word address, Word size_in_libc) {
  Rank& rank = self();
  Word size = size_in_libc;
  if (native::areas.contains(address)) {
    auto* block = rank.thread.heap.nearest(address);
    if (block == nullptr || block->bytes.begin != address || std::exchange(block->is_freed, true))
      fail_at("tried to free what is no block of its own, or was freed already");
    size = block->bytes.end - address;
  }
  rank.spins.note_effect();
  rank.free(rank.recording, stretch_of(address, size), rank.thread.caller);
}

// No exception may pass through the program's own frames.
Word serve(native::Request request, const void* caller, Word a, Word b, Word c) {
  Rank& rank = self();
  rank.thread.note_call(caller);
  try {
    const int own_error = errno;
    const Word result = answer(rank, request, a, b, c);
    errno = own_error;
    return result;
  } catch (const std::exception& error) {
    simulation().fail(Fault::Type::limit, fmt::format("could not go on: {}", error.what()));
  }
  simulation().check();
  return 0;
}

}  // namespace heddle::mpi::standin
