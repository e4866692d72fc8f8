#include "heddle/record.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "traces/journal/journal.hpp"
#include "traces/journal/recorded.hpp"
#include "traces/journal/timestamp.hpp"

namespace heddle::journal::recorded {
namespace {

std::array<char, PATH_MAX> folder{};
std::array<char, 128> clock_identity{};
std::int32_t own_rank = 0;
std::atomic<std::int32_t> threads = 0;
pthread_key_t closer;

thread_local Writer* own_journal = nullptr;
thread_local std::int64_t before_barrier = 0;

void require(bool has_worked) {
  if (has_worked) return;
  std::perror("heddle cannot record");
  std::abort();
}

Bytes bytes_of(const char* text, std::size_t more = 0) {
  if (text == nullptr) text = "";
  return {reinterpret_cast<const std::byte*>(text), std::strlen(text) + more};
}

void close_journal(void* journal) {
  static_cast<Writer*>(journal)->~Writer();
  std::free(journal);
  own_journal = nullptr;
}

bool open_journal() {
  const Began began{own_rank, threads.fetch_add(1, std::memory_order_relaxed)};
  std::array<char, PATH_MAX + 64> path{};
  std::snprintf(path.data(), path.size(), "%s/%d-%d%s", folder.data(), began.rank, began.thread,
                extension);
  void* room = std::malloc(sizeof(Writer));
  if (room == nullptr || mknod(path.data(), S_IFREG | 0666, 0) != 0) {
    std::free(room);
    return false;
  }
  own_journal = new (room) Writer;
  pthread_setspecific(closer, own_journal);
  return own_journal->open(path.data()) &&
         own_journal->append(began, bytes_of(clock_identity.data()));
}

// Null until the process has opened a folder.
Writer* journal() {
  if (own_journal == nullptr && folder.front() != '\0') require(open_journal());
  return own_journal;
}

void shut() {
  folder.front() = '\0';
  own_journal = nullptr;
}

bool identify_clock() {
  const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  const auto size = read(file, clock_identity.data(), 64);
  close(file);
  // A kernel without time namespaces has no such link.
  return size > 0 &&
         (readlink("/proc/self/ns/time", clock_identity.data() + size, 63) > 0 || errno == ENOENT);
}

}  // namespace

extern "C" {

int heddle_record_open(const char* path, int rank) {
  if (folder.front() != '\0') return EALREADY;
  own_rank = rank;
  threads = 0;
  mkdir(path, 0777);
  pthread_atfork(nullptr, nullptr, shut);
  if (const int error = pthread_key_create(&closer, close_journal); error != 0) return error;
  if (realpath(path, folder.data()) != nullptr && identify_clock() && open_journal()) return 0;
  const int error = errno;
  std::fprintf(stderr, "heddle records nothing in %s: %s\n", path, std::strerror(error));
  shut();
  return error;
}

void heddle_record_call(const char* op, const char* key, const char* arg) {
  Writer* writer = journal();
  if (writer == nullptr) return;
  const std::array parts{bytes_of(op, 1), bytes_of(key, 1), bytes_of(arg, 1)};
  const auto size = parts[0].size() + parts[1].size() + parts[2].size();
  std::array<std::byte, 256> small;
  auto* tail = size <= small.size() ? small.data() : static_cast<std::byte*>(std::malloc(size));
  require(tail != nullptr);
  std::byte* end = tail;
  for (const Bytes part : parts) end = std::copy(part.begin(), part.end(), end);
  require(writer->append(Called{timestamp()}, {tail, size}));
  if (tail != small.data()) std::free(tail);
  hold_back_loads();
}

void heddle_record_return(const char* result) {
  const Returned returned{timestamp()};
  if (Writer* writer = journal()) require(writer->append(returned, bytes_of(result)));
}

void heddle_record_before_barrier() {
  before_barrier = timestamp();
  hold_back_loads();
}

void heddle_record_after_barrier() {
  const Barrier barrier{before_barrier, timestamp()};
  if (Writer* writer = journal()) require(writer->append(barrier));
}
}

}  // namespace heddle::journal::recorded
