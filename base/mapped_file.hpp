// A file's bytes, without a copy.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <span>
#include <utility>

#include "base/error.hpp"

namespace heddle {

class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path) : size_{std::filesystem::file_size(path)} {
    if (size_ == 0) return;
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    start_ = file < 0 ? MAP_FAILED : mmap(nullptr, size_, PROT_READ, MAP_SHARED, file, 0);
    const int cause = errno;
    close(file);
    if (start_ == MAP_FAILED) throw system_error("cannot read " + path.string(), cause);
  }
  MappedFile(MappedFile&& other) noexcept
      : size_{std::exchange(other.size_, 0)}, start_{other.start_} {}
  MappedFile& operator=(MappedFile&&) = delete;
  ~MappedFile() {
    if (size_ > 0) munmap(start_, size_);
  }

  [[nodiscard]] std::span<const std::byte> bytes() const {
    return {static_cast<const std::byte*>(start_), size_};
  }

  // Gives back the memory of what was read. The bytes stay readable.
  void page_out() const { madvise(start_, size_, MADV_DONTNEED); }

 private:
  std::size_t size_;
  void* start_ = nullptr;
};

}  // namespace heddle
