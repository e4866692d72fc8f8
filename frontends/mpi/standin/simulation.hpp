// An MPI program on a stand-in for MPI, as a transition system.
//
// Without a race, what a rank does between two waits cannot be told apart by when it happens. So
// ranks run for as long as any can, and the search chooses only among what is left: the atomics
// that may take effect, the requests for locks that may arrive, and the messages that a wildcard
// may take. The judge sees each call as `watch` would give it, and the first race ends the
// execution.
#pragma once

#include <set>

#include "checker/mpi/judge.hpp"
#include "frontends/mpi/standin/globals.hpp"
#include "frontends/mpi/standin/history.hpp"
#include "frontends/mpi/standin/library.hpp"
#include "frontends/mpi/standin/overrides.hpp"
#include "frontends/mpi/standin/rank.hpp"
#include "runtime/guard.hpp"
#include "runtime/transition_system.hpp"

namespace heddle::mpi::standin {

// There is one in a process, and it lasts as long.
class Simulation final : public TransitionSystem, private Guarded {
 public:
  // `origin` has the number of ranks, the settings, and what a search has learned.
  Simulation(native::Hooks& hooks, const native::Image& image, native::Main main,
             std::span<char*> arguments, const Origin& origin);

  // For the search.
  void begin_execution() override;
  std::span<const Mover> enabled() override;
  void move(Mover mover, Turn& turn) override;
  // With `is_whole`, it has run to its end.
  void end_execution(bool is_whole);
  // These are about the last execution. One that has learned calls for a new search.
  [[nodiscard]] bool has_learned() const { return has_learned_; }
  [[nodiscard]] bool is_covered() const { return is_covered_; }
  [[nodiscard]] bool has_failed() const { return fault_ || judge_->breach(); }
  [[nodiscard]] Trace trace(Origin origin) const;

  [[nodiscard]] bool has_seen_a_call() const { return has_seen_a_call_; }
  [[nodiscard]] bool has_left_something_out() const {
    return has_left_something_out_ || remarks_.notes.contains(too_many_pieces);
  }
  [[nodiscard]] std::vector<std::string> notes() const { return remarks_.all(); }
  bool keeps_history = false;

  // For the stand-in's own code.
  [[nodiscard]] Rank& running() const { return *running_; }
  [[nodiscard]] Turn& turn() const { return *turn_; }
  [[nodiscard]] native::Hooks& hooks() const { return hooks_; }
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(ranks_.size()); }
  [[nodiscard]] Rank& rank(std::int32_t number) const {
    return *ranks_[static_cast<std::size_t>(number)];
  }
  [[nodiscard]] const std::shared_ptr<Communicator>& world() const { return world_; }
  // Whether MPI buffers messages in this execution, and lets a collective call return early.
  [[nodiscard]] bool buffers() const { return buffers_; }
  [[nodiscard]] bool ignores_races() const { return !remarks_.ignored_lines.empty(); }
  std::int64_t tick() { return ++time_; }
  // Gives the event's position in the history.
  std::size_t take(std::int32_t rank, const Event& event);
  void note(std::string_view what) { remarks_.note(what); }
  // The same, for what makes a search less than exhaustive.
  void leave_out(std::string_view what);

  // What changes which moves there are. The first time, it ends the execution.
  enum class Lesson : std::uint8_t { exclusive_locks, any_source, any_tag };
  void learn(Lesson lesson, std::int32_t rank = 0);
  [[nodiscard]] bool knows(Lesson lesson, std::int32_t rank = 0) const {
    return lessons_.contains({lesson, rank});
  }

  // These are for the rank that runs. Returns false if it has given up.
  bool await(Wait wait);
  std::uint32_t pick(std::uint32_t count);
  // A test, which may fail at any time, but succeeds only once `is_ready`. Gives which of `choices`
  // it is to succeed for.
  std::optional<std::uint32_t> test(std::uint32_t choices,
                                    std::function<bool(std::uint32_t)> is_ready);
  // It sleeps if it is in a spin. `state` is its registers and its stack.
  void visit(std::span<const std::byte> state);
  void look_at(Rank& rank, std::int32_t owner, Stretch bytes);
  void start(const std::shared_ptr<Helper>& helper);
  // Adds memory, or something else that has an address, to the move's footprint.
  void touch(std::int64_t space, Stretch bytes, bool writes);

  // `what` goes on from "Rank 1 ".
  void fail(Fault::Type type, const std::string& what);
  [[noreturn]] void refuse(const std::string& why);
  [[noreturn]] void lack(const std::string& what);
  // The rank runs no further if the execution has ended.
  void check();
  [[noreturn]] void exit(int status);

  Library library;
  native::Thread shared_memory;  // Its heap has the shared windows.
  Globals globals;
  History history;
  ChangedCalls changed_calls;

 private:
  void interrupt() override { hooks_.running = nullptr; }
  [[noreturn]] void die(Fault::Type type, const char* what, const void* instruction) override;

  static Word run_main(Word rank);
  void resume(Rank& rank);
  void suspend();
  [[nodiscard]] bool is_over() const { return has_failed() || has_learned_ || is_covered_; }
  [[nodiscard]] Rank* runnable() const;
  [[nodiscard]] bool has_changed(const Look& look);
  void wake_sleepers();
  bool give_up_a_test();
  void report_hang();

  native::Hooks& hooks_;
  native::Main main_;
  std::vector<native::Main> constructors_;
  std::vector<std::string> arguments_;
  std::uint64_t most_failed_tests_;
  Places places_;
  Remarks remarks_;
  Guard guard_;
  Context scheduler_;
  Word own_thread_pointer_ = native::thread_pointer();
  std::vector<std::unique_ptr<Rank>> ranks_;
  std::set<std::pair<Lesson, std::int32_t>> lessons_;
  absl::flat_hash_map<std::pair<std::int64_t, std::int64_t>, std::uint32_t> resources_;
  bool has_seen_a_call_ = false;
  bool has_left_something_out_ = false;

  // These are about one execution.
  std::optional<Judge> judge_;
  std::shared_ptr<Communicator> world_;
  std::vector<std::shared_ptr<Helper>> helpers_;
  std::vector<Mover> enabled_;
  Rank* running_ = nullptr;
  Turn* turn_ = nullptr;
  std::optional<Fault> fault_;
  std::int64_t time_ = 0;
  bool buffers_ = false;
  bool has_learned_ = false;
  bool is_covered_ = false;
};

Simulation& simulation();
inline Rank& self() { return simulation().running(); }

// Answers the program's hooks.
Word serve(native::Request request, const void* caller, Word a, Word b, Word c);

}  // namespace heddle::mpi::standin
