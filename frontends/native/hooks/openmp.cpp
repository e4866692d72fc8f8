// How GCC's OpenMP orders threads, for an observer. All teams share the same few keys, which may
// hide a race and never invents one.
#include <utility>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

using Body = void (*)(void* data);

// Only their addresses are used.
struct {
  char fork, join, new_tasks, done_tasks, critical, atomic, ordered;
  std::array<char, 2> barriers;
} keys;

struct Member {
  int regions = 0;
  unsigned barriers = 0;  // In the innermost.
};
[[gnu::tls_model("initial-exec")]] thread_local Member member;

void run_in_team(Body body, void* data) {
  const Member outer = std::exchange(member, {member.regions + 1, 0});
  observe(Sync::enter, &keys.fork);
  body(data);
  member = outer;
  observe(Sync::leave, &keys.join);
}

struct Region {
  Body body;
  void* data;

  static void run(void* region) {
    run_in_team(static_cast<Region*>(region)->body, static_cast<Region*>(region)->data);
  }
};

struct Team {
  Team() { observe(Sync::fork, &keys.fork); }
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() {
    observe(Sync::acquire, &keys.join);
    observe(Sync::acquire, &keys.done_tasks);
  }
};

// A thread may come to the next barrier before another has left this one.
struct Barrier : Synchronising {
  Barrier() : Synchronising{&keys.barriers[member.barriers++ % 2]} {}
  ~Barrier() { observe(Sync::acquire, &keys.done_tasks); }
};

// The library looks into a task's data, so that cannot be wrapped. Instead each function of the
// program gets one of these in its place.
enum class Work : std::uint8_t { task, dependent_task, region };
struct Deputy {
  std::atomic<Body> body;
  std::atomic<Work> work;
};
constexpr std::size_t most_deputies = 256;
std::array<Deputy, most_deputies> deputies;

[[gnu::noinline]] void run_for(const Deputy& deputy, void* data) {
  if (deputy.work == Work::region) return run_in_team(deputy.body, data);
  observe(Sync::enter, &keys.new_tasks);
  if (deputy.work == Work::dependent_task) observe(Sync::acquire, &keys.done_tasks);
  deputy.body.load()(data);
  observe(Sync::leave, &keys.done_tasks);
}

template <std::size_t... n>
constexpr std::array<Body, most_deputies> entries_of(std::index_sequence<n...> /*all*/) {
  return {[](void* data) { run_for(deputies[n], data); }...};
}

Body deputy_for(Body body, Work work) {
  static constexpr auto entries = entries_of(std::make_index_sequence<most_deputies>{});
  for (std::size_t n = 0; hooks.observer != nullptr && n < most_deputies; ++n) {
    Body found = nullptr;
    if (!deputies[n].body.compare_exchange_strong(found, body) && found != body) continue;
    deputies[n].work = work;
    return entries[n];
  }
  observe(Sync::lost, 0);
  return body;
}

unsigned in_section(unsigned section) {
  if (member.regions == 1) observe(Sync::section, section);
  return section;
}

}  // namespace

#define HEDDLE_PARALLEL(name)                                                                      \
  HEDDLE_HOOK(void, name, Body body, void* data, Word a, Word b, Word c, Word d, Word e, Word f) { \
    if (is_modelled()) ask({Call::refuse}, "OpenMP's " #name);                                     \
    if (hooks.observer == nullptr) return next_##name()(body, data, a, b, c, d, e, f);             \
    Region region{body, data};                                                                     \
    const Team team;                                                                               \
    next_##name()(Region::run, &region, a, b, c, d, e, f);                                         \
  }
HEDDLE_PARALLEL(GOMP_parallel)
HEDDLE_PARALLEL(GOMP_parallel_sections)
HEDDLE_PARALLEL(GOMP_parallel_loop_static)
HEDDLE_PARALLEL(GOMP_parallel_loop_dynamic)
HEDDLE_PARALLEL(GOMP_parallel_loop_guided)
HEDDLE_PARALLEL(GOMP_parallel_loop_runtime)
HEDDLE_PARALLEL(GOMP_parallel_loop_nonmonotonic_dynamic)
HEDDLE_PARALLEL(GOMP_parallel_loop_nonmonotonic_guided)
HEDDLE_PARALLEL(GOMP_parallel_loop_nonmonotonic_runtime)
HEDDLE_PARALLEL(GOMP_parallel_loop_maybe_nonmonotonic_runtime)

HEDDLE_HOOK(Word, GOMP_parallel_reductions, Body body, void* data, Word threads, Word flags) {
  if (is_modelled()) ask({Call::refuse}, "OpenMP's GOMP_parallel_reductions");
  const Team team;
  return next_GOMP_parallel_reductions()(deputy_for(body, Work::region), data, threads, flags);
}

#define HEDDLE_BARRIER(name)           \
  HEDDLE_HOOK(Word, name, Word data) { \
    const Barrier barrier;             \
    return next_##name()(data);        \
  }
HEDDLE_BARRIER(GOMP_barrier)
HEDDLE_BARRIER(GOMP_barrier_cancel)
HEDDLE_BARRIER(GOMP_loop_end)
HEDDLE_BARRIER(GOMP_loop_end_cancel)
HEDDLE_BARRIER(GOMP_sections_end)
HEDDLE_BARRIER(GOMP_sections_end_cancel)

#define HEDDLE_SYNCHRONISING(name, key)                                           \
  HEDDLE_HOOK(Word, name, void* object, Word a, Word b, Word c, Word d, Word e) { \
    const Synchronising with_others{key};                                         \
    return next_##name()(object, a, b, c, d, e);                                  \
  }
HEDDLE_SYNCHRONISING(GOMP_critical_start, &keys.critical)
HEDDLE_SYNCHRONISING(GOMP_critical_end, &keys.critical)
HEDDLE_SYNCHRONISING(GOMP_critical_name_start, object)
HEDDLE_SYNCHRONISING(GOMP_critical_name_end, object)
HEDDLE_SYNCHRONISING(GOMP_atomic_start, &keys.atomic)
HEDDLE_SYNCHRONISING(GOMP_atomic_end, &keys.atomic)
HEDDLE_SYNCHRONISING(GOMP_ordered_start, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_ordered_end, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_doacross_post, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_doacross_wait, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_single_copy_start, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_single_copy_end, &keys.ordered)
HEDDLE_SYNCHRONISING(GOMP_taskwait, &keys.done_tasks)
HEDDLE_SYNCHRONISING(GOMP_taskwait_depend, &keys.done_tasks)
HEDDLE_SYNCHRONISING(GOMP_taskgroup_end, &keys.done_tasks)

// Fortran's names end with an underscore.
#define HEDDLE_OMP_LOCK(verb)                          \
  HEDDLE_SYNCHRONISING(omp_##verb##_lock, object)      \
  HEDDLE_SYNCHRONISING(omp_##verb##_lock_, object)     \
  HEDDLE_SYNCHRONISING(omp_##verb##_nest_lock, object) \
  HEDDLE_SYNCHRONISING(omp_##verb##_nest_lock_, object)
HEDDLE_OMP_LOCK(set)
HEDDLE_OMP_LOCK(unset)
HEDDLE_OMP_LOCK(test)

HEDDLE_HOOK(unsigned, GOMP_sections_start, unsigned count) {
  return in_section(next_GOMP_sections_start()(count));
}
HEDDLE_HOOK(unsigned, GOMP_sections_next, void) { return in_section(next_GOMP_sections_next()()); }

HEDDLE_HOOK(void, GOMP_task, Body body, void* data, Word copy, Word size, Word alignment,
            bool may_defer, unsigned flags, void* dependences, int priority, Word event) {
  observe(Sync::release, &keys.new_tasks);
  next_GOMP_task()(deputy_for(body, dependences != nullptr ? Work::dependent_task : Work::task),
                   data, copy, size, alignment, may_defer, flags, dependences, priority, event);
}

#define HEDDLE_TASKLOOP(name)                                                                    \
  HEDDLE_HOOK(void, name, Body body, void* data, Word a, Word b, Word c, Word d, Word e, Word f, \
              Word g, Word h, Word i) {                                                          \
    observe(Sync::release, &keys.new_tasks);                                                     \
    next_##name()(deputy_for(body, Work::task), data, a, b, c, d, e, f, g, h, i);                \
    observe(Sync::acquire, &keys.done_tasks);                                                    \
  }
HEDDLE_TASKLOOP(GOMP_taskloop)
HEDDLE_TASKLOOP(GOMP_taskloop_ull)

}  // namespace heddle::native
