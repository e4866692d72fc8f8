#include "traces/journal/journal.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace heddle::journal {
namespace {

constexpr std::size_t first_capacity = std::size_t{64} << 10U;

// Whoever reads such a file, from any host, does so through this host's cache.
bool is_on_a_local_disk(int file) {
  constexpr std::array<std::uint32_t, 3> local{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,
                                               BTRFS_SUPER_MAGIC};
  struct statfs system {};
  return fstatfs(file, &system) == 0 &&
         std::ranges::count(local, static_cast<std::uint32_t>(system.f_type)) > 0;
}

}  // namespace

Writer::~Writer() {
  if (base_ != nullptr) munmap(base_, capacity_);
  if (file_ >= 0) close(file_);
}

bool Writer::open(const char* path) {
  return begin(::open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
}

bool Writer::open_unnamed() { return begin(memfd_create("journal", MFD_CLOEXEC)); }

bool Writer::begin(int file) {
  file_ = file;
  if (file_ < 0 || !grow(sizeof(Header))) return false;
  header() = {Header::right_magic, sizeof(Header)};
  return true;
}

std::size_t Writer::page_out(std::size_t offset) {
  const auto end = header().used - header().used % static_cast<std::size_t>(getpagesize());
  madvise(base_ + offset, end - offset, MADV_DONTNEED);
  return end;
}

bool Writer::sync() {
  return is_on_a_local_disk(file_) || msync(base_, header().used, MS_SYNC) == 0;
}

// The blocks are allocated now, so that a full disk is an error here and not a SIGBUS later. To ask
// for more than `ulimit -f` allows would bring SIGXFSZ on a program that may not be heddle.
bool Writer::grow(std::size_t needed) {
  rlimit largest{};
  getrlimit(RLIMIT_FSIZE, &largest);
  if (needed > largest.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  const auto capacity =
      std::min<std::size_t>(std::max({needed, 2 * capacity_, first_capacity}), largest.rlim_cur);
  int error = EINTR;
  while (error == EINTR) error = posix_fallocate(file_, 0, static_cast<off_t>(capacity));
  if (error != 0) {
    errno = error;
    return false;
  }
  // Not mremap: ThreadSanitizer does not follow it, and would take the next journal that another
  // thread maps at the old address for a race. The program that records may be built with it too.
  void* mapped = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (mapped == MAP_FAILED) return false;
  if (base_ != nullptr) munmap(base_, capacity_);
  base_ = static_cast<std::byte*>(mapped);
  capacity_ = capacity;
  return true;
}

Cursor::Cursor(Bytes file) {
  Header header{};
  if (file.size() < sizeof header) return;
  std::memcpy(&header, file.data(), sizeof header);
  if (header.magic != Header::right_magic || header.used < sizeof header) return;
  all_ = rest_ = file.first(std::min<std::size_t>(header.used, file.size())).subspan(sizeof header);
}

}  // namespace heddle::journal
