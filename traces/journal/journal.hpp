// An append-only log in a mapped file. What was appended survives a crash or SIGKILL, and appending
// makes no system call and no fence. It needs only libc, so that it can be preloaded anywhere.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

namespace heddle::journal {

using Bytes = std::span<const std::byte>;

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}
inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span{text}); }

struct Header {
  static constexpr std::uint64_t right_magic = 0x316A'656C'6464'6568;  // "heddlej1"

  std::uint64_t magic;
  std::uint64_t used;  // Bytes of whole entries, with this header.
};

// Comes before each entry: a record, then a tail of any bytes, then padding to a word.
struct Frame {
  std::uint32_t type;
  std::uint32_t size;  // Of record and tail.

  [[nodiscard]] std::size_t padded() const { return (sizeof(Frame) + size + 7) & ~std::size_t{7}; }
};

// A record is a plain struct with a number `type`.
template <class T>
concept Record = std::is_trivially_copyable_v<T> && requires {
  T::type;
};

// For one thread. Functions that can fail return false and set errno.
class Writer {
 public:
  Writer() = default;
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  [[nodiscard]] bool open(const char* path);
  // In memory alone.
  [[nodiscard]] bool open_unnamed();
  [[nodiscard]] bool is_open() const { return base_ != nullptr; }

  // Safe in a signal handler.
  template <Record T>
  [[nodiscard]] bool append(const T& record, Bytes tail = {}) {
    return append(static_cast<std::uint32_t>(T::type), std::as_bytes(std::span{&record, 1}), tail);
  }
  [[nodiscard]] bool append(std::uint32_t type, Bytes record, Bytes tail) {
    const Frame frame{type, static_cast<std::uint32_t>(record.size() + tail.size())};
    const auto end = header().used + frame.padded();
    if (end > capacity_ && !grow(end)) return false;
    std::byte* at = base_ + header().used;
    std::memcpy(at, &frame, sizeof frame);
    std::memcpy(at + sizeof frame, record.data(), record.size());
    if (!tail.empty()) std::memcpy(at + sizeof frame + record.size(), tail.data(), tail.size());
    std::atomic_ref{header().used}.store(end, std::memory_order_release);
    return true;
  }

  // Changes a field of a record that was appended, this far into the file.
  template <class T>
  void patch(std::size_t offset, T value) {
    std::memcpy(base_ + offset, &value, sizeof value);
  }
  // Gives back the memory of what was written since `offset`, and returns where that ends.
  std::size_t page_out(std::size_t offset);

  void clear() { header().used = sizeof(Header); }
  [[nodiscard]] Bytes bytes() const { return {base_, header().used}; }
  // Needed only before another host reads the file.
  [[nodiscard]] bool sync();

 private:
  [[nodiscard]] Header& header() const { return *reinterpret_cast<Header*>(base_); }
  bool begin(int file);
  bool grow(std::size_t needed);

  int file_ = -1;
  std::byte* base_ = nullptr;
  std::size_t capacity_ = 0;
};

class Entry {
 public:
  Entry(std::uint32_t type, Bytes bytes) : type_{type}, bytes_{bytes} {}

  [[nodiscard]] std::uint32_t type() const { return type_; }
  [[nodiscard]] Bytes bytes() const { return bytes_; }

  template <Record T>
  [[nodiscard]] bool is() const {
    return type_ == static_cast<std::uint32_t>(T::type) && bytes_.size() >= sizeof(T);
  }
  template <Record T>
  [[nodiscard]] T as() const {
    T record;
    std::memcpy(&record, bytes_.data(), sizeof record);
    return record;
  }
  template <Record T>
  [[nodiscard]] Bytes tail() const {
    return bytes_.subspan(sizeof(T));
  }

 private:
  std::uint32_t type_;
  Bytes bytes_;
};

// Walks the entries in a journal's bytes. It ends at the first that is not whole.
class Cursor {
 public:
  explicit Cursor(Bytes file);

  [[nodiscard]] bool at_end() const {
    return rest_.size() < sizeof(Frame) || rest_.size() < frame().padded();
  }
  [[nodiscard]] Entry peek() const {
    return {frame().type, rest_.subspan(sizeof(Frame), frame().size)};
  }
  Entry next() {
    const Entry entry = peek();
    rest_ = rest_.subspan(frame().padded());
    return entry;
  }
  void rewind() { rest_ = all_; }

 private:
  [[nodiscard]] Frame frame() const {
    Frame frame{};
    std::memcpy(&frame, rest_.data(), sizeof frame);
    return frame;
  }

  Bytes all_;
  Bytes rest_;
};

}  // namespace heddle::journal
