#include "stress/watch/preload/observer.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "frontends/native/hooks/interface.hpp"
#include "stress/watch/preload/heap.hpp"
#include "stress/watch/preload/rank.hpp"

namespace heddle::watch {
namespace {

using namespace mpi;
using native::Sync;

[[gnu::tls_model("initial-exec")]] constinit thread_local calls::ThreadState own{};
WatchedRank* rank = nullptr;
bool has_hooks = false;

native::Range on_access(Word address, Word size, bool is_write, const void* return_address) {
  const auto instruction = calls::RecentAccesses::instruction_at(return_address, is_write);
  const Stretch bytes{static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
  const Stretch idle = rank->access(own, instruction, bytes);
  return {static_cast<Word>(idle.start), static_cast<Word>(idle.end())};
}

// The recorder's own mutex is hooked too, so what takes it counts as inside a call.
template <class Work>
void with_mutex(Work work) {
  if (own.depth > 0 || own.is_in_recorder || !rank->is_open()) return;
  ++own.depth;
  {
    const std::lock_guard lock{rank->mutex};
    work();
  }
  --own.depth;
}

void on_sync(Sync sync, Word address) {
  using record::Ordered;
  const auto key = static_cast<std::int64_t>(address);
  switch (sync) {
    case Sync::release: return rank->order(own, Ordered::release, key, false);
    case Sync::acquire: return rank->order(own, Ordered::acquire, key, false);
    case Sync::relaxed_store: return rank->order(own, Ordered::release, key, true);
    case Sync::relaxed_load: return rank->order(own, Ordered::acquire, key, true);
    case Sync::section: return rank->order(own, Ordered::section, key, false);
    case Sync::fork:
      rank->has_threads = true;
      return rank->order(own, Ordered::release, key, false);
    case Sync::enter:
      if (own.followed_scopes++ == 0) own.accesses.version = 0;
      return rank->order(own, Ordered::acquire, key, false);
    case Sync::leave:
    case Sync::end:
      rank->order(own, own.followed_scopes > 1 ? Ordered::release : Ordered::leave, key, false);
      if (own.followed_scopes > 0) --own.followed_scopes;
      if (sync == Sync::end) with_mutex([] { rank->end_thread(own); });
      return;
    case Sync::lost:
      with_mutex([] {
        rank->note_unfollowed(record::Unfollowed::order_of_threads,
                              "OpenMP tasks of more kinds than heddle follows");
      });
  }
}

// A library's own pool of threads is ordered in ways that no hook sees.
bool follows(const void* creator) {
  using Kind = calls::LoadedModule::Kind;
  if (own.depth > 0) return false;
  const auto module = calls::module_at(calls::address_of(creator));
  return module && (module->kind == Kind::instrumented || module->kind == Kind::cxx_library);
}

void on_free(const Block& block, const void* return_address) {
  rank->free(own, {calls::address_of(block.start), static_cast<std::int64_t>(block.size)},
             return_address);
}

[[gnu::constructor]] void listen() {
  if (std::getenv(folder_variable) == nullptr) return;
  rank = &this_rank();
  static const native::Observer observer{on_access, rank->regions.place_of_version(), on_sync,
                                         follows};
  if (heddle_heap_listen != nullptr) heddle_heap_listen(on_free);
  void* find_hooks = dlsym(RTLD_DEFAULT, "heddle_hooks");
  has_hooks = find_hooks != nullptr;
  if (has_hooks) reinterpret_cast<native::Hooks* (*)()>(find_hooks)()->observer = &observer;
}

}  // namespace

bool is_observing() { return has_hooks; }

}  // namespace heddle::watch

heddle::mpi::calls::ThreadState& heddle::mpi::calls::this_thread() { return watch::own; }
