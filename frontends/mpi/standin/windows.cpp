// Windows, their locks, and the calls that open and close epochs.
#include <algorithm>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

using Lesson = Simulation::Lesson;

constexpr Word alignment = 64;

// The first member to go on lays out a shared window, and tells the judge of all its parts.
void lay_out(Window& window, const Collective& collective) {
  Word size = 0;
  for (const auto& part : window.parts) size += static_cast<Word>(part.size);
  auto base = static_cast<std::int64_t>(
      simulation().shared_memory.heap.allocate(size, alignment, false, 0));
  for (std::size_t n = 0; n < window.parts.size(); base += window.parts[n++].size) {
    const Call& call = collective.members[n].call;
    window.parts[n].base = base;
    simulation().take(call.rank, Resolved{call.number, {0, 0, base}});
  }
}

bool orders_atomics(MPI_Info info) {
  std::array<char, 32> value{};
  int is_given = 0;
  if (info != MPI_INFO_NULL)
    PMPI_Info_get(info, "accumulate_ordering", static_cast<int>(value.size()) - 1, value.data(),
                  &is_given);
  if (is_given == 0) return true;
  if (std::string_view{value.data()} == "none") return false;
  simulation().leave_out(
      "Atomics kept all of their orders, though accumulate_ordering names only some.");
  return true;
}

// Gives the base of the rank's own part.
void* create(MPI_Comm comm, MPI_Info info, int flavour, const void* base, MPI_Aint size, int unit,
             MPI_Win* win) {
  const auto number = described_call().number();
  const OwnCommunicator& own = communicator_of(comm);
  if (size < 0 || unit < 1)
    simulation().refuse("the size is negative, or the unit is not positive");
  auto address = calls::address_of(base);
  if (flavour == MPI_WIN_FLAVOR_ALLOCATE) {
    address = static_cast<std::int64_t>(allocate(static_cast<Word>(size), alignment, false));
    simulation().take(self().number, Resolved{number, {0, 0, address}});
  }
  const auto collective = meet(*own.shared, own.member, {address, size, unit});
  if (!collective->window) {
    collective->window = std::make_shared<Window>(own.shared->ranks, flavour);
    std::ranges::transform(
        collective->members, collective->window->parts.begin(), [](const auto& one) {
          return Window::Part{one.words[0], one.words[1], static_cast<int>(one.words[2])};
        });
    if (flavour == MPI_WIN_FLAVOR_SHARED) lay_out(*collective->window, *collective);
  }
  *win = self().state.windows.add({collective->window, own.member, orders_atomics(info)},
                                  [](std::size_t n) { return simulation().library.window(n); });
  return reinterpret_cast<void*>((*collective->window)[own.member].base);
}

std::pair<int, int> targets_of(const Call& call) {
  return call->peer == all_ranks ? std::pair{0, call->members}
                                 : std::pair{call->peer, call->peer + 1};
}

// Requests are granted in the order in which they arrive.
class LockRequest final : public Helper {
 public:
  explicit LockRequest(Window& window) : window_{window} {}

  void move() override {
    const auto [first, end] = targets_of(call);
    for (int target = first; target < end; ++target)
      window_[target].locks.push_back({call->member, call->has(exclusive)});
    const auto start = static_cast<std::int64_t>(call->window >> 44U) * native::most_threads;
    simulation().touch(space_of_locks, {start + first, end - first}, call->has(exclusive));
  }

  [[nodiscard]] bool is_granted() const {
    const auto [first, end] = targets_of(call);
    for (int target = first; target < end && moved; ++target) {
      for (const auto [member, is_exclusive] : window_[target].locks) {
        if (member == call->member) break;
        if (is_exclusive || call->has(exclusive)) return false;
      }
    }
    return moved.has_value();
  }

 private:
  Window& window_;
};

void lock(Window& window, const Call& call) {
  if (call.operand != MPI_LOCK_SHARED && call.operand != MPI_LOCK_EXCLUSIVE)
    simulation().refuse("there is no such type of lock");
  if (call->has(exclusive) && !call->has(no_check)) simulation().learn(Lesson::exclusive_locks);
  ++self().state.locks;
  if (call->has(no_check) || !simulation().knows(Lesson::exclusive_locks)) return;
  const auto request = std::make_shared<LockRequest>(window);
  simulation().start(request);
  simulation().await({[&] { return request->is_granted(); }});
  Turn& turn = simulation().turn();
  turn.follow(*request->moved);
  const auto [first, end] = targets_of(call);
  for (int target = first; target < end; ++target) {
    if (const auto release = window[target].exclusive_release) turn.follow(*release);
    if (!call->has(exclusive)) continue;
    for (const MoveId release : std::exchange(window[target].shared_releases, {}))
      turn.follow(release);
  }
}

void unlock(Window& window, const Call& call) {
  --self().state.locks;
  const auto [first, end] = targets_of(call);
  for (int target = first; target < end; ++target) {
    Window::Part& part = window[target];
    const auto own = std::ranges::find(part.locks, call->member, &Window::Lock::member);
    if (own == part.locks.end()) continue;
    if (own->is_exclusive) {
      part.exclusive_release = simulation().turn().number();
    } else {
      part.shared_releases.push_back(simulation().turn().number());
    }
    part.locks.erase(own);
  }
}

std::vector<int> partners_of(const Window& window, const Call& call) {
  std::vector<int> members;
  for (const int rank : call->partners) {
    const auto found = std::ranges::find(window.group.ranks, rank);
    if (found == window.group.ranks.end())
      simulation().refuse("the group has a rank that the window lacks");
    members.push_back(static_cast<int>(found - window.group.ranks.begin()));
  }
  return members;
}

void signal(Window::Signals& signals, int from, const std::vector<int>& to) {
  self().spins.note_effect();
  for (const int member : to) signals[{from, member}].push_back(simulation().turn().number());
}

bool have_signalled(Window::Signals& signals, const std::vector<int>& from, int to) {
  return std::ranges::none_of(from, [&](int member) { return signals[{member, to}].empty(); });
}

void take_signals(Window::Signals& signals, const std::vector<int>& from, int to) {
  simulation().await({[&] { return have_signalled(signals, from, to); }});
  self().spins.note_effect();
  for (const int member : from) {
    simulation().turn().follow(signals[{member, to}].front());
    signals[{member, to}].pop_front();
  }
}

}  // namespace

// The judge has seen to it that the call fits the epochs that are open.
void synchronise(calls::Intercepted& given) {
  OwnWindow& own = window_of(given.win);
  Window& window = *own.shared;
  const Call call = self().state.call;
  if (call->peer != unknown && call->peer != all_ranks) {
    if (given.given_peer == MPI_PROC_NULL) return;
    require_member(window.group, given.given_peer, "rank");
  }
  switch (call->role) {
    case Role::lock: ++own.locks; return lock(window, call);
    case Role::flush: return complete_transfers(own, call->peer, true);
    case Role::flush_local: return complete_transfers(own, call->peer, false);
    case Role::unlock:
      --own.locks;
      complete_transfers(own, call->peer, true);
      return unlock(window, call);
    case Role::fence:
      complete_transfers(own, all_ranks, true);
      meet(window.group, own.member);
      return;
    case Role::post:
      return signal(window.posts, own.member, own.origins = partners_of(window, call));
    case Role::start:
      return take_signals(window.posts, own.targets = partners_of(window, call), own.member);
    case Role::complete:
      complete_transfers(own, all_ranks, true);
      return signal(window.completions, own.member, own.targets);
    case Role::wait_for_origins: return take_signals(window.completions, own.origins, own.member);
    case Role::attach:
    case Role::detach:
      if (window.flavour != MPI_WIN_FLAVOR_DYNAMIC)
        simulation().refuse("the window is not dynamic");
      return self().spins.note_effect();
    default: return;
  }
}

HEDDLE_STANDS_IN(Win_test)(MPI_Win win, int* flag)->int {
  const OwnWindow& own = window_of(win);
  const auto have_completed = [window = own.shared, origins = own.origins,
                               member = own.member](std::uint32_t) {
    return have_signalled(window->completions, origins, member);
  };
  *flag = simulation().test(1, have_completed) ? 1 : 0;
  if (*flag != 0) take_signals(own.shared->completions, own.origins, own.member);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_create)
(void* base, MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, MPI_Win* win)->int {
  create(comm, info, MPI_WIN_FLAVOR_CREATE, base, size, unit, win);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_create_dynamic)(MPI_Info info, MPI_Comm comm, MPI_Win* win)->int {
  create(comm, info, MPI_WIN_FLAVOR_DYNAMIC, nullptr, 0, 1, win);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_allocate)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win)->int {
  *static_cast<void**>(base) =
      create(comm, info, MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, unit, win);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_allocate_shared)
(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void* base, MPI_Win* win)->int {
  *static_cast<void**>(base) = create(comm, info, MPI_WIN_FLAVOR_SHARED, nullptr, size, unit, win);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_shared_query)
(MPI_Win win, int rank, MPI_Aint* size, int* unit, void* base)->int {
  Window& window = *window_of(win).shared;
  if (window.flavour != MPI_WIN_FLAVOR_SHARED) simulation().refuse("the window is not shared");
  if (rank == MPI_PROC_NULL) {
    rank = 0;
    while (rank + 1 < window.group.size() && window[rank].size == 0) ++rank;
  }
  require_member(window.group, rank, "rank");
  *size = window[rank].size;
  *unit = window[rank].unit;
  *static_cast<std::int64_t*>(base) = window[rank].base;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_free)(MPI_Win* win)->int {
  described_call();
  const OwnWindow& own = window_of(*win);
  meet(own.shared->group, own.member);
  if (own.shared->flavour == MPI_WIN_FLAVOR_ALLOCATE)
    free_block(static_cast<Word>((*own.shared)[own.member].base), 0);
  self().state.windows.remove(std::exchange(*win, MPI_WIN_NULL));
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_get_group)(MPI_Win win, MPI_Group* group)->int {
  *group = add_group(window_of(win).shared->group.ranks);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Win_get_attr)(MPI_Win win, int key, void* value, int* flag)->int {
  const OwnWindow& own = window_of(win);
  Window::Part& part = (*own.shared)[own.member];
  const std::map<int, void*> attributes{{MPI_WIN_BASE, reinterpret_cast<void*>(part.base)},
                                        {MPI_WIN_SIZE, &part.size},
                                        {MPI_WIN_DISP_UNIT, &part.unit},
                                        {MPI_WIN_CREATE_FLAVOR, &own.shared->flavour},
                                        {MPI_WIN_MODEL, &own.shared->model}};
  *flag = attributes.contains(key) ? 1 : 0;
  if (*flag != 0) *static_cast<void**>(value) = attributes.at(key);
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin
