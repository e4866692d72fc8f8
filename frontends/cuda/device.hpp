// A GPU, as the actors of a weak machine.
//
// Most of what a kernel does is no step. A thread runs by itself until it comes to an atomic that
// is contended, or to a fence that may matter, and only then becomes an actor. After each step,
// every thread that can run does so until its own next step. Without a race, the order in which
// they do that makes no difference, so each of their accesses is only checked against the earlier
// ones.
//
// An atomic is taken to be uncontended until an execution shows it in a conflict that nothing
// orders. That is a lesson, and the search begins again with it.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/random.hpp"
#include "frontends/cuda/block.hpp"
#include "frontends/cuda/lessons.hpp"
#include "frontends/cuda/overrides.hpp"
#include "frontends/threads/runtime.hpp"

namespace heddle::cuda {

using Host = threads::Thread;

// There is one in a process, and it lasts as long.
class Device final : public threads::Device {
 public:
  static constexpr std::uint32_t processors = 2;
  static constexpr Word most_threads = Word{1} << 26U;  // Of one launch.
  static constexpr std::uint32_t default_stream = 0;

  Device(threads::Runtime& runtime, const Origin& origin, std::size_t most_bytes);

  // An execution that it cuts short is given up.
  void stop_at(const Deadline& deadline) { deadline_ = deadline_of_steps_ = deadline; }
  // The same, sooner, for one in which threads take steps.
  void stop_steps_at(const Deadline& deadline) {
    deadline_of_steps_ = deadline;
    was_cut_short_ = false;
  }
  [[nodiscard]] bool was_cut_short() const { return was_cut_short_; }  // Since the last of those.
  // A fence with `sc` is first taken to be one with `acq_rel`, which allows more and needs no
  // search of their orders. Returns whether this failure may be due to that. If so, it is not done
  // again.
  bool refines_after(const Trace& failure);

  [[nodiscard]] bool has_launched() const { return has_launched_; }
  [[nodiscard]] bool has_only_sampled() const { return has_only_sampled_; }
  [[nodiscard]] bool has_left_something_out() const { return has_left_something_out_; }
  [[nodiscard]] Word threads() const { return most_threads_seen_; }
  [[nodiscard]] std::set<std::string> notes() const;

  [[nodiscard]] bool reaches(Word address) const override { return memory.reaches(address); }
  void check(Host& self, Word address, Word size, Action action, bool changes,
             Epoch epoch) override;
  void run(ActorPort& port, Word key) override;
  void begin_execution() override;
  void leave(Trace& trace) override;
  bool learn() override { return lessons_.learn(); }
  [[nodiscard]] bool has_a_lesson() const override { return lessons_.fresh() > 0; }
  void add_learned_to(Facts& facts) const override { lessons_.add_to(facts); }

  // The rest is for the calls of CUDA's runtime. These are in streams.cpp.
  std::uint32_t add_stream(bool is_blocking);
  // `on_entry` is called before any other thread can run.
  Task& enqueue(Host& self, Task task, const std::function<void(Task&)>& on_entry = {});
  void launch(Host& self, Task task);
  // Those that the next in this stream would wait for.
  [[nodiscard]] std::vector<Task*> ahead_in(std::uint32_t stream) const;
  [[nodiscard]] std::vector<Task*> last_in_each() const;
  void await(Host& self, const std::vector<Task*>& tasks);
  // Whether they are done.
  bool query(Host& self, const std::vector<Task*>& tasks);

  // Of a transfer. It must be within the buffer.
  void check(Task& task, Buffer& buffer, Word address, Word size, bool is_write);
  // The buffer that has all of these bytes. Otherwise the thread fails.
  Buffer& require(Host& self, Word address, Word size, std::string_view verb);
  void note(std::string text, bool leaves_something_out = false);
  [[nodiscard]] bool is_in_lock_step() const { return is_in_lock_step_; }
  [[nodiscard]] std::uint64_t executions() const { return executions_; }

  threads::Runtime& runtime;
  Memory memory;
  ChangedLines lines;

 private:
  friend class Lane;
  using State = Lane::State;
  using Kind = Lessons::Kind;

  struct Stream {
    bool is_blocking = true;
    Task* last = nullptr;
  };
  // Where accesses are made in the code.
  struct AccessSite {
    native::StackId stack = 0;
    std::uint32_t size = 0;
    Action action = Action::read;  // Unless it is a kernel's, it is not known.
    bool is_cached = false;        // It is `ld.nc`.
    std::uint64_t doubted_in = 0;  // An execution.
    bool is_a_poll = false;        // In one of libcu++'s waits.
    std::uint32_t changeable = 0;
    Buffer* buffer = nullptr;  // The last that it has accessed.
  };
  // Who makes an access. Only one of the last three is needed.
  struct Accessor {
    const View& view;
    Point point;
    Task* task = nullptr;
    Lane* lane = nullptr;
    Host* host = nullptr;
  };
  struct Conflict {
    Buffer* buffer;
    Word address;  // Of the granule.
    Record earlier;
    Record later;
  };
  // What a thread came after, in one period.
  struct Standpoint {
    View view;
    Point point;
  };
  struct TakenStep {
    Point point;
    std::uint32_t index;
    std::uint32_t event;
  };
  // A lane that cannot go on. It is reported once the others have done what they can.
  struct Stop {
    Lane* lane;
    const ptx::Instruction* next;
    Fault::Type type;
    std::string message;
  };

  // In device.cpp.
  void keep_going() { keep_going(deadline_); }
  void keep_going(const Deadline& deadline);
  std::uint32_t begin_period(std::uint32_t task, std::uint32_t block);
  std::uint32_t begin_period(Block& block) {
    return block.period = begin_period(block.task->number, block.number);
  }
  native::StackId stack_of(const Lane& lane, const ptx::Instruction& at);
  std::uint32_t site_for(native::StackId stack, std::uint32_t size);
  std::uint32_t site_of(const Lane& lane, const ptx::Instruction& at) {
    return at.site != 0 && lane.frames().size() == 1 ? at.site : find_site(lane, at);
  }
  std::uint32_t find_site(const Lane& lane, const ptx::Instruction& at);
  // What it has read there is undefined.
  void doubt(AccessSite& site, const char* what);
  Agent& agent_of(ActorPort& port);

  // In streams.cpp.
  void start_tasks();
  void start(Task& task);
  void finish(Task& task);
  const View& view_of(Host& self);
  bool is_known_to(Host& self, const Task& task);

  // In blocks.cpp.
  void run_lanes();
  bool start_a_block();
  void prepare(Block& block, Task& task, std::uint32_t number);
  void run(Lane& lane);
  void resume(Lane& lane);
  bool wait(Lane& lane, State state);
  bool exit(Lane& lane);
  void retire(Block& block);
  bool pause_in_loop(Lane& lane);

  // In meetings.cpp.
  bool meet(Lane& lane, const ptx::Instruction& at);
  bool arrive_in_warp(Lane& lane);
  void meet_in_warp(Block& block, Warp& warp, const Lane& lane);
  bool arrive_at_barrier(Lane& lane);
  void count_warp(Block& block, Barrier& barrier, std::uint32_t number);
  void meet_in_block(Block& block, Barrier& barrier);
  void check_divergence(const Block& block, const Barrier& barrier);
  void answer_masks();
  void look_after_exit(Block& block, Warp& warp);
  void join(std::span<Lane* const> lanes, Lanes mask, Gathering& gathering,
            std::vector<Visit>& visits);
  void join(Block& block, Warp& warp, Lanes awaited, Lanes lanes, bool orders_memory);
  void look_for_spin(std::span<Lane* const> lanes, Lanes mask, std::vector<Visit>& visits);

  // In lock_step.cpp.
  void run_on_path(Lane& lane);
  void follow(Block& block, Warp& warp, Path& path);
  void diverge(Block& block, Warp& warp, Path& path);
  void go_on(Block& block, Warp& warp, Path& path, Lanes after);
  void start_a_side(Block& block, Warp& warp, Path& parent, Lanes after);
  [[nodiscard]] std::string lock_step_behind(const Lane& lane);

  // In accesses.cpp.
  bool access(Lane& lane, const ptx::Instruction& at, ptx::Request& request);
  bool access_own(Lane& lane, const ptx::Instruction& at, ptx::Request& request);
  Buffer* buffer_for(Lane& lane, AccessSite& site, Word address);
  Buffer* shared_buffer(Block& block, Word address);
  [[nodiscard]] bool needs_step(const Lane& lane, const ptx::Instruction& at, std::uint32_t site,
                                Word address);
  bool access_directly(Lane& lane, const ptx::Instruction& at, ptx::Request& request,
                       Buffer& buffer);
  bool is_spinning(Lane& lane, const ptx::Request& request);

  // In steps.cpp.
  bool fence(Lane& lane, const ptx::Instruction& at);
  bool ask_for_step(Lane& lane);
  bool start_actor(Lane& lane);
  [[nodiscard]] ActorPort** twin_slot(const Lane& lane);
  void take_step(Agent& agent);
  void take_access(Lane& lane, ActorPort& port);
  detail::Access step_of(Lane& lane, const ptx::Instruction& at);
  Address location_of(const Block* block, const Buffer& buffer, Word address, std::uint32_t size,
                      const ptx::Type* type = nullptr);

  // In races.cpp.
  void check(const Accessor& who, Buffer& buffer, Word address, Word size, Record record);
  void check(const Accessor& who, Conflict& conflict, Shadow::Cell& cell);
  void look_for_undefined(const Accessor& who, const Conflict& conflict, const Shadow::Cell& cell);
  void check_against(const Accessor& who, Conflict& conflict, Record& earlier);
  [[nodiscard]] bool is_redundant(const Task& task, Shadow::Cell& cell, Record record) const;
  [[nodiscard]] bool is_in(const View& view, Record earlier) const;
  bool is_synchronised(Point point, Record earlier);
  [[gnu::noinline]] bool judge(const Accessor& who, const Conflict& conflict);
  void make_a_step(Record record, Word address);
  void judge_suspects();
  bool needs_weak_fences(const Accessor& who, Record earlier);

  // In faults.cpp.
  bool fail(Lane& lane, Fault::Type type, std::string message);
  bool stop(Lane& lane, Fault::Type type, std::string message);
  Fault fault_of(Trace& trace, Lane& lane, Fault::Type type, std::string message);
  std::uint32_t operation_of(Trace& trace, const Task& task, std::uint32_t block,
                             std::uint32_t thread);
  [[gnu::noinline]] bool fail_access(Lane& lane, const ptx::Instruction& at, Word address,
                                     const Buffer* buffer);
  std::string why_invalid(const Buffer* buffer, Word address, Word size);
  void report_deadlock(Block& block);
  [[noreturn]] void report_race(const Accessor& who, const Conflict& conflict);
  std::uint32_t step_for(const Accessor& who, const Conflict& conflict, Record record);
  std::string lack_between(Record earlier, Record later);
  std::string stacks_of(Record record);
  std::string origin_of(const Buffer* buffer);
  [[nodiscard]] static std::string name_of(const Task& task, std::uint32_t block,
                                           std::uint32_t thread);
  [[nodiscard]] static std::string label_of(const Task& task, std::uint32_t block,
                                            std::uint32_t thread);
  [[nodiscard]] static std::string name_of(const Buffer& buffer, Word address, Word size);

  // In library.cpp.
  bool read(Lane& lane, const ptx::Instruction& at, ptx::Special special);
  bool call(Lane& lane, const ptx::Instruction& at, const ptx::Call& call);
  bool print(Lane& lane, Word form, Word arguments);
  std::optional<std::string> text_at(Lane& lane, Word address);
  bool free(Lane& lane, Word address);

  static constexpr std::size_t most_weakened_fences = std::size_t{1} << 20U;  // That are kept.

  static std::vector<std::uint32_t> events_before(const Lane& lane);
  static Word key_of(std::uint32_t task, std::uint32_t block, std::uint32_t thread) {
    return threads::device_key | Word{task} << 36U | Word{block} << 10U | thread;
  }

  bool is_sequentially_consistent_;
  bool is_in_lock_step_;
  bool allows_races_;
  bool is_fair_;
  std::size_t most_bytes_;
  Deadline deadline_;
  Deadline deadline_of_steps_;
  Lessons lessons_;
  std::set<std::string> notes_;
  std::vector<AccessSite> sites_{1};
  absl::flat_hash_map<std::pair<native::StackId, std::uint32_t>, std::uint32_t> site_numbers_;
  std::map<std::tuple<std::uint32_t, std::uint32_t, Word>, Word> shared_locations_;
  std::deque<Block> blocks_;
  std::uint64_t executions_ = 0;
  Word most_threads_seen_ = 0;
  bool was_cut_short_ = false;
  bool has_launched_ = false;
  bool has_only_sampled_ = false;
  bool has_left_something_out_ = false;
  bool has_noted_fairness_ = false;
  bool has_weakened_a_fence_ = false;
  bool is_race_certain_ = false;  // The last, whatever the order of fences.

  // These are about one execution.
  ActorPort* running_ = nullptr;
  std::vector<Stream> streams_;
  std::deque<Task> tasks_;
  std::vector<Task*> unstarted_;
  std::deque<Task*> launching_;  // Those that have blocks left to start.
  std::uint32_t groups_ = 0;
  std::vector<Block*> spare_blocks_;
  std::size_t resident_bytes_ = 0;
  std::deque<Lane*> runnable_;
  std::vector<Lane*> asking_for_masks_;
  std::vector<Period> periods_;
  absl::flat_hash_map<std::uint32_t, TakenStep> steps_;  // By their periods.
  std::deque<Agent> agents_;                             // By their actors' numbers.
  absl::flat_hash_map<Word, Agent*> agents_by_key_;
  std::deque<StreamClock> host_clocks_;
  std::optional<Word> way_;  // Of two, in which lanes that diverge may run.
  Word meetings_ = 0;
  Random random_{0};
  std::deque<FailedTry> failed_tries_;  // These three last until all lanes have stopped.
  std::vector<Lane*> in_failed_tries_;
  absl::flat_hash_map<Hash, ActorPort*, Hash::Low> twins_;
  std::vector<Epoch> known_;  // What happens before `known_at_`.
  Point known_at_ = Point::none;
  bool awaits_a_write_ = false;                                 // As of a lane's last step.
  std::map<std::pair<Word, Word>, Standpoint> while_awaiting_;  // By period and thread.
  std::vector<std::pair<Record, Record>> suspects_;
  std::vector<Standpoint> weakened_;  // Of fences with `sc` that were taken to have `acq_rel`.
  std::optional<Stop> stop_;
  const Buffer* faulty_buffer_ = nullptr;
  std::set<std::uint32_t> named_;  // Locations.
  std::uint32_t heap_blocks_ = 0;
  std::string doubts_;  // A line for each.
  std::uint32_t querying_hosts_ = 0;
  Gathering gathering_;  // Scratch space, as is the next.
  std::vector<Lane*> present_;
};

}  // namespace heddle::cuda
