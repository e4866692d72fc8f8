// The part of the recorder that is about memory: loads and stores, the order of threads, and the
// buffers that are lent to MPI.
#include <utility>

#include "frontends/mpi/calls/recorder.hpp"

namespace heddle::mpi::calls {
namespace {

// The recorder's own code calls memcpy and takes locks, and the hooks report that too.
class InRecorder {
 public:
  InRecorder(Recorder& recorder, ThreadState& thread) : mutex_{recorder.mutex}, thread_{thread} {
    thread_.is_in_recorder = true;
    mutex_.lock();
  }
  InRecorder(const InRecorder&) = delete;
  InRecorder& operator=(const InRecorder&) = delete;
  ~InRecorder() {
    mutex_.unlock();
    thread_.is_in_recorder = false;
  }

 private:
  Mutex& mutex_;
  ThreadState& thread_;
};

bool is_programs_own(const ThreadState& thread) {
  return thread.depth == 0 && !thread.is_in_recorder;
}

std::uint64_t digest_of(const LentBuffer& buffer) {
  const auto text = [](std::int64_t start, std::int64_t size) {
    return bytes_of(reinterpret_cast<const char*>(start), static_cast<std::size_t>(size));
  };
  if (buffer.type->is_solid()) return hash_of(text(buffer.hull.start, buffer.hull.size));
  std::uint64_t digest = 0;
  for (std::int64_t item = 0; item < buffer.count; ++item) {
    const auto start = buffer.address + item * buffer.type->record.extent;
    for (const Stretch cover : buffer.type->covers)
      digest = hash_of(text(start + cover.start, cover.size), digest);
  }
  return digest;
}

}  // namespace

Stretch Recorder::begin_stretch(ThreadState& thread, std::int64_t instruction, Stretch bytes) {
  if (!is_programs_own(thread) || !is_open() || bytes.size <= 0) return {};
  RecentAccesses& recent = thread.accesses;
  const auto index = RecentAccesses::index_of(instruction);
  auto& entry = recent.entries[index];
  if (recent.version == regions.version() && entry.instruction == instruction &&
      entry.floor != unknown && bytes.start >= entry.floor && bytes.end() >= entry.start &&
      bytes.end() <= entry.end) {
    entry.start = std::min(entry.start, bytes.start);
    return {};
  }
  const InRecorder inside{*this, thread};
  if (recent.version != regions.version()) flush(thread);
  if (entry.instruction == 0) recent.used[recent.used_count++] = static_cast<std::uint16_t>(index);
  add_accesses(thread, entry);
  const auto [piece, matters] = regions.around(bytes.start);
  entry = {instruction, piece.start, piece.end(), piece.end(), unknown};
  if (!matters && bytes.end() <= piece.end()) return piece;
  const LoadedModule* module = module_at(instruction / 2);
  if (module == nullptr || module->kind != LoadedModule::Kind::instrumented) return {};
  if (thread.followed_scopes == 0) {
    note_unfollowed(record::Unfollowed::some_accesses,
                    "threads that neither pthread_create nor GCC's OpenMP set to work");
    return {};
  }
  entry = {instruction, bytes.start, bytes.end(), piece.end(), piece.start};
  recent.has_any_that_matter = true;
  return {};
}

void Recorder::add_accesses(ThreadState& thread, const RecentAccesses::Entry& entry) {
  if (entry.instruction == 0 || entry.floor == unknown) return;
  add_owed_acquire(thread);
  thread.last_acquired = 0;
  add(record::Touched{entry.instruction / 2,
                      {entry.start, entry.end - entry.start},
                      number_of(thread),
                      entry.instruction % 2 == 0 ? Role::load : Role::store});
}

void Recorder::flush(ThreadState& thread) {
  RecentAccesses& recent = thread.accesses;
  add_owed_acquire(thread);
  thread.last_acquired = 0;
  for (const auto index : std::span{recent.used}.first(std::exchange(recent.used_count, 0))) {
    add_accesses(thread, recent.entries[index]);
    recent.entries[index].instruction = 0;
  }
  recent.has_any_that_matter = false;
  recent.version = regions.version();
}

void Recorder::add_owed_acquire(ThreadState& thread) {
  if (std::exchange(thread.acquires_again, false))
    add(record::Ordered{now(), thread.last_acquired, number_of(thread), record::Ordered::acquire});
}

// Of a loop that polls, only the first and the last acquire are recorded.
void Recorder::order(ThreadState& thread, record::Ordered::How how, std::int64_t key,
                     bool is_relaxed) {
  if (!is_programs_own(thread) || thread.followed_scopes == 0 || !is_open()) return;
  const bool is_for_threads = has_threads && !is_relaxed;
  if (!is_for_threads && !has_shared_windows) return;
  const bool acquires = how == record::Ordered::acquire;
  if (acquires && thread.last_acquired == key && !thread.accesses.has_any_that_matter) {
    thread.acquires_again = true;
    return;
  }
  const InRecorder inside{*this, thread};
  if (!is_for_threads && !regions.overlap({key, 1})) return;
  flush(thread);
  add(record::Ordered{now(), key, number_of(thread), how});
  if (acquires) thread.last_acquired = key;
}

void Recorder::end_thread(ThreadState& thread) {
  if (thread.number != 0 && std::exchange(thread.has_number, false))
    spare_numbers_.push_back(thread.number);
}

void Recorder::free(ThreadState& thread, Stretch block, const void* return_address) {
  if (!is_programs_own(thread) || !thread.has_number || !is_open()) return;
  const InRecorder inside{*this, thread};
  if (!regions.overlap(block)) return;
  const auto spare = [&](LentBuffer& buffer) {
    if (buffer.hull.overlaps(block)) buffer.type.reset();
  };
  for (auto& [handle, request] : requests) std::ranges::for_each(request.lent, spare);
  for (auto& [handle, window] : windows) {
    for (auto& [target, buffer] : window.lent) spare(buffer);
  }
  flush(thread);
  const auto site = address_of(return_address) - 1;
  module_at(site);
  add(record::Touched{site, block, number_of(thread), Role::free});
}

void Recorder::lend(LentBuffer& buffer) {
  if (has_threads && !regions.overlap(buffer.hull)) {
    note_unfollowed(
        record::Unfollowed::some_accesses,
        "threads, whose use of a buffer outside windows is seen only from its first call on");
  }
  regions.add(buffer.hull);
  if (buffer.type) buffer.digest = digest_of(buffer);
}

// Another thread's access may be unordered and yet come later, so the last few go on mattering.
void Recorder::take_back(const LentBuffer& buffer) {
  constexpr std::size_t most_kept = 64;
  if (buffer.type && digest_of(buffer) != buffer.digest)
    add(record::Changed{buffer.hull, buffer.call});
  if (!has_threads) return regions.remove(buffer.hull);
  lately_lent_.push_back(buffer.hull);
  if (lately_lent_.size() <= most_kept) return;
  regions.remove(lately_lent_.front());
  lately_lent_.pop_front();
}

}  // namespace heddle::mpi::calls
