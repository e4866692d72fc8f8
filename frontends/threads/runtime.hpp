// Serves the hooks of the threaded code in this process, as steps of a weak machine.
//
// Real memory holds the latest value of each location. An atomic is a step, and so is each part of
// a lock or a wait. A plain access is none: it is only checked against the accesses before it. That
// is enough, since without a race it has only one write to read, and the first race ends the
// execution. One whose race is to be passed over becomes a step too.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/overrides.hpp"
#include "frontends/native/assembly.hpp"
#include "frontends/native/names.hpp"
#include "frontends/native/output.hpp"
#include "frontends/threads/device.hpp"
#include "frontends/threads/locations.hpp"
#include "frontends/threads/shadow.hpp"
#include "frontends/threads/thread.hpp"
#include "heddle/protocol.hpp"

namespace heddle::threads {

// There is one in a process, and it lasts as long.
class Runtime final : public NativeCode {
 public:
  // `origin` has the settings, the races to pass over, and what a search has learned.
  Runtime(native::Hooks& hooks, native::Image image, const Origin& origin, bool is_debugged);

  [[nodiscard]] native::Hooks& hooks() const { return hooks_; }
  [[nodiscard]] const native::Image& image() const { return image_; }

  // These hold from the next execution on. It begins with `prepare`, if there is one.
  void use(Locations& locations, std::function<void()> prepare = {});
  void use(std::shared_ptr<Overrides> overrides) {
    overrides_ = OverrideCache{std::move(overrides)};
  }
  // Memory gets its names, and a fault its stacks and any output. That is slow.
  void describe(bool is_on, const native::KeptOutput* output);

  // Runs a function as the actor's thread. One that was spawned knows its own.
  [[noreturn]] void run(ActorPort& port, std::optional<Callback> start);
  // Within `prepare`: what `work` allocates lasts for the execution.
  void allocate_within(const std::function<void()>& work);

  // For code of heddle's own that a thread has asked to run, and that is about to take steps.
  void before_steps(Thread& self);
  [[noreturn]] void fail(Thread& self, Fault::Type type, const std::string& message,
                         StackId stack = 0);
  using Service = Word (*)(Runtime& runtime, Thread& self, Word argument);

  // These are for a device, which must outlive it.
  void attach(Device& device) { device_ = &device; }
  void run_spawned(ActorPort& port, Word argument);
  [[nodiscard]] native::CallStacks& stacks() { return stacks_; }
  [[nodiscard]] Locations& locations() const { return *locations_; }
  [[nodiscard]] bool describes() const { return describes_; }
  [[nodiscard]] bool ignores_races() const { return !ignored_lines_.empty(); }
  bool is_ignored(StackId id);
  native::Name name_of(Word address, Word size);
  void access(Thread& self, Word address, Word size, bool is_write, bool is_volatile);
  Word choose(Thread& self, Word count);
  // Puts the threads' calls of one object into an order, which orders no memory.
  void take_turn_at(Thread& self, Word key, const char* name);
  [[noreturn]] void halt(ActorPort& port, Fault fault) const;

  // To be kept with a trace, which could not be replayed without them.
  [[nodiscard]] Facts learned() const;
  [[nodiscard]] std::set<std::string> notes() const;
  [[nodiscard]] bool has_left_something_out() const { return !left_out_.empty(); }
  [[nodiscard]] bool has_seen_an_end() const { return has_seen_an_end_; }
  [[nodiscard]] bool has_seen_a_thread() const { return threads_.size() > 1; }
  [[nodiscard]] bool has_seen_a_recorded_call() const { return has_seen_a_recorded_call_; }

  void begin_execution() override;
  void leave(Trace& trace) override;
  bool learn() override;
  [[nodiscard]] std::uint64_t memory_hash() const override { return memory_hash_; }
  void interrupt() override;
  void explain(Actor actor, const void* instruction, Fault& fault) override;

 private:
  using Bits = detail::Bits;

  // The parts of the standard library that get a model of their own, as bits.
  enum Library : std::uint32_t {
    bounded_spin = 1,
    count_of_waiters = 2 | 4 | 8,
    futex_wait = 16 | 32,
    futex_wake = 64
  };
  static constexpr std::array<std::string_view, 7> library_functions{
      "__atomic_spin",    "_M_enter_wait",   "_M_leave_wait",
      "_M_waiting",       "__platform_wait", "__platform_wait_until_impl",
      "__platform_notify"};

  // What an execution may show of a place in the code. Each changes the steps that are taken there.
  enum class Lesson : std::uint8_t { is_a_step, swap_is_retried, swap_is_not_retried };

  // The plain accesses of one thread between two steps, or one step.
  struct Interval {
    Epoch begin;
    Epoch end;
    Time time{};
    std::uint32_t operation = 0;
    std::optional<std::uint32_t> step{};
  };
  struct Conflict {
    Word word;
    Touch earlier;
    Touch later;
  };

  // In calls.cpp.
  static Word serve(native::Request request, const void* caller, Word a, Word b, Word c);
  Word answer(Thread& self, native::Request request, Word a, Word b, Word c);
  [[gnu::noinline]] Word answer_other(Thread& self, native::Call call, Word a, Word b, Word c);

  // In runtime.cpp.
  Thread& thread(std::uint32_t number);
  void resume(Thread& self);
  [[nodiscard]] bool knows(Lesson lesson, std::uint64_t place) const {
    return lessons_.contains({lesson, place});
  }
  const native::CallStack& stack_of(Thread& self) { return stacks_[stacks_.of(self)]; }

  // In accesses.cpp.
  [[gnu::noinline]] void access_as_steps(Thread& self, Word address, Word size, Touch touch,
                                         Order order = Order::relaxed);
  [[gnu::noinline]] void complete_pending(Thread& self);
  [[gnu::noinline]] void look_for_plain_spin(Thread& self, bool is_write);
  void settle(Thread& self);
  Bits step(Thread& self, detail::Access access);
  Bits step_in_memory(Thread& self, Word address, detail::Access access);
  void write_back(Word address, std::uint32_t size, const std::byte* value);
  Word allocate(Thread& self, Word size, Word alignment, bool of_zeros);
  void free(Thread& self, Word address, Word size_in_libc);
  // Null unless the address is in a heap that has one.
  native::Heap::Block* block_near(Word address) {
    const Word owner = Thread::owner_of(address);
    const bool is_in_a_heap = owner < threads_.size() && threads_[owner]->has_in_heap(address);
    return is_in_a_heap ? threads_[owner]->heap.nearest(address) : nullptr;
  }
  void require_live(Thread& self, Word address, Word size, Action action);

  // In atomics.cpp.
  Bits atomic(Thread& self, Word address, detail::Access access,
              std::optional<detail::Format> format = {});
  Word asked_atomic(Thread& self, native::Request request, Word address, Word operand,
                    Word expected);
  Bits asked_swap(Thread& self, native::Request request, Word address, detail::Access access);
  bool fails_spuriously(Thread& self, Word address, const detail::Access& swap);

  // In overrides.cpp.
  const Override& override_of(Thread& self, Action action, Order order = {},
                              std::optional<Order> if_lost = {});
  [[gnu::noinline]] Word changed_atomic(Thread& self, native::Request request, Word address,
                                        Word operand, Word expected);
  void asked_fence(Thread& self, Order order);
  // The order that a plain or volatile access has been given, if any.
  [[gnu::noinline]] std::optional<Order> order_given(const Touch& touch, Word address, Word size,
                                                     bool is_atomic);
  void note_racing(const Touch& touch);
  void note_guard(Thread& self);

  // In races.cpp.
  std::uint32_t interval_of(Thread& self);
  void check(Thread& self, Word address, Word size, Touch touch);
  void check_word(Thread& self, Word word, Touch touch);
  [[nodiscard]] bool are_ordered(const Thread& self, const Touch& earlier,
                                 const Touch& later) const;
  [[gnu::noinline]] void judge(Thread& self, const Conflict& conflict);
  void judge_suspects(Thread& self);
  [[nodiscard]] bool is_reached(Word address) const {
    return device_ != nullptr && device_->reaches(address);
  }
  StackId stack_of(const Touch& touch) { return stacks_.with(touch.callers, touch.returns_to); }
  std::uint64_t place_of(const Touch& touch) {
    return stacks_[stack_of(touch)].hash + touch.changes;
  }

  // In faults.cpp.
  [[noreturn, gnu::noinline]] void report_race(Thread& self, const Conflict& conflict);
  [[noreturn, gnu::noinline]] void report_bad_access(Thread& self, Word address, Word size,
                                                     Action action);
  std::uint32_t step_for(Thread& self, Word word, const Touch& touch);
  [[nodiscard]] std::string heading(Word thread, const std::string& rest) const;
  std::string origin_of(Word address);
  void name(Address location, Word address, std::uint32_t size,
            std::optional<detail::Format> format, std::initializer_list<Word> values);
  void describe_wait(const Trace& trace, Fault& fault);

  // In locks.cpp.
  template <class Attempt>
  Word await(Thread& self, Wait wait, Word deadline, Attempt attempt);
  template <class Next>
  bool swap_while_allowed(Thread& self, Word address, Word guess, Order order, Next next);
  Word lock(Thread& self, Word mutex, Word deadline, int kind);
  Word unlock(Thread& self, Word mutex, int kind);
  int kind_of(Thread& self, Word mutex);
  Word lock_rwlock(Thread& self, Word address, Word deadline, bool is_exclusive);
  Word unlock_rwlock(Thread& self, Word address);
  Word take_semaphore(Thread& self, Word address, Word deadline);
  Word begin_once(Thread& self, Word address, std::uint32_t size);
  Word meet(Thread& self, Word barrier);

  // In waits.cpp.
  Word own_step(Thread& self, Use use, Word key, detail::Access access, Word variant = 0);
  void enqueue(Thread& self, Word key);
  bool dequeue(Thread& self, Word key);
  void await_wake_up(Thread& self);
  Word wake(Thread& self, Word key, Word count, detail::Access look = {.action = Action::load});
  Word wake_futex(Thread& self, Word address, Word count);
  bool wakes_spuriously(Thread& self);
  Word wait(Thread& self, Word condition, Word mutex, Word deadline);
  Word wait_on_futex(Thread& self, Word address, Word value, Word deadline);
  Word time_out(Thread& self, Word deadline);
  Word read_clock(Thread& self);
  void catch_up(Thread& self);
  static Word set_clock(Thread& self, Word time);
  void sleep_until(Thread& self, Word deadline);

  // In lifetimes.cpp.
  void begin_operation(Thread& self, std::string_view name);
  void end_operation(Thread& self);
  Word spawn(Thread& self, Callback start, Word handle);
  Thread* joinable(Word handle);
  Word join(Thread& self, Word handle);
  [[noreturn]] void depart(Thread& self, Departure how);
  [[noreturn]] void exit(Thread& self, int status);
  Word next_destructor(Thread& self, bool is_exit);
  Word keep_specific(Thread& self, native::Call call, Word key, Word value);
  Word record(Thread& self, native::Call call, Word name, Word key, Word argument);

  static inline Runtime* only_ = nullptr;

  native::Hooks& hooks_;
  native::Image image_;
  native::CallStacks stacks_{image_, library_functions};
  native::Traps traps_;
  Word own_thread_pointer_ = native::thread_pointer();
  Word thread_pointer_ = own_thread_pointer_;

  bool is_sequentially_consistent_;
  bool has_spurious_events_;
  bool takes_volatile_as_atomic_;
  bool records_calls_;
  bool is_debugged_;
  std::uint64_t most_timeouts_;
  std::map<std::string, bool> ignored_lines_;  // With whether a race was met there.

  OverrideCache overrides_;

  std::set<std::pair<Lesson, std::uint64_t>> lessons_;
  std::set<std::pair<Lesson, std::uint64_t>> new_lessons_;
  bool has_plain_steps_ = false;
  std::set<std::string> left_out_;
  bool has_seen_an_end_ = false;
  bool has_seen_a_recorded_call_ = false;
  bool has_freed_ = false;
  bool has_swapped_a_pointer_ = false;
  bool has_bounded_spurious_events_ = false;

  Device* device_ = nullptr;
  Locations* locations_ = nullptr;
  std::function<void()> prepare_;
  bool describes_ = false;
  const native::KeptOutput* output_ = nullptr;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::vector<std::byte> preparing_stack_;

  // These are about one execution.
  Thread* current_ = nullptr;
  bool is_alone_ = true;
  bool was_in_own_code_ = false;  // When a signal came.
  Shadow shadow_;
  std::vector<Interval> intervals_;
  std::vector<std::pair<Word, Word>> written_;  // In this interval: each word, and what it held.
  std::vector<Conflict> suspects_;
  Word memory_hash_ = 0;
  std::vector<Callback> exit_handlers_;
  std::map<Word, Word> key_destructors_;
  std::map<Word, native::Close> files_;  // That are open.
  std::optional<native::Names> names_;
  std::map<std::uint32_t, std::uint32_t> namings_;  // How often each location has been named.
  std::pair<const void*, std::uint64_t> plain_state_{};
};

}  // namespace heddle::threads
