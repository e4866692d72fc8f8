// This rank's journal. Whoever uses it holds its mutex.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

#include "traces/journal/journal.hpp"
#include "traces/journal/mpi_calls.hpp"

namespace heddle::watch {

using namespace journal::mpi;

inline std::uint64_t hash_of(std::string_view bytes, std::uint64_t seed = 0) {
  return (std::hash<std::string_view>{}(bytes) ^ seed) * 0x9E37'79B9'7F4A'7C15U + (seed >> 29U);
}

template <class T>
std::string_view bytes_of(const T* items, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(items), count * sizeof(T)};
}

template <std::size_t size>
void spell(std::array<char, size>& into, std::string_view text) {
  text.copy(into.data(), size - 1);
}

class Log {
 public:
  std::recursive_mutex mutex;

  // After MPI_Init. Without the folder's variable it stays shut.
  void open();
  [[nodiscard]] bool is_open() const { return writer_.is_open(); }

  template <journal::Record T>
  void add(const T& record, std::string_view tail = {}) {
    if (!is_spoilt_ && !writer_.append(record, std::as_bytes(std::span{tail}))) spoil();
  }

  // Returns what `end` needs.
  std::size_t begin(Shape shape, std::string_view tail);
  void end(std::size_t call);

  // The first caller outside MPI's own bindings.
  Site site_of(const void* caller);
  // Looks at every guard if that has taken a small part of the time so far, or if `is_last`.
  void note_overrun(bool is_last);
  // Safe in a signal handler, and without the mutex. A forked child records nothing.
  void note_death(Death death);
  void sync();

 private:
  struct Loaded {
    std::uintptr_t start, end, base;
    bool is_binding;
  };

  void spoil();
  Site locate(const void* address);

  journal::Writer writer_;
  bool is_spoilt_ = false;
  std::int32_t process_ = 0;
  Death::Cause cause_{};
  std::size_t forgotten_ = 0;
  std::array<std::string, slots> shapes_;
  std::array<Loaded, 256> modules_{};
  std::uint32_t module_count_ = 0;
  bool has_overrun_ = false;
  std::int64_t next_sweep_ = 0;
};

// It lasts for as long as the process: a program may call MPI from a destructor.
Log& log();

}  // namespace heddle::watch
