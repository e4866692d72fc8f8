// The memory that a GPU can reach. It is real memory of this process, at addresses that are the
// same in each run and are not used again within an execution.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "frontends/cuda/shadow.hpp"
#include "frontends/native/heap.hpp"

namespace heddle::cuda {

struct Buffer {
  enum class Kind : std::uint8_t { device, variable, heap, shared, managed, pinned, registered };

  Word address;  // As a kernel has it.
  Word size;
  std::byte* data;
  Kind kind;
  Shadow shadow;
  std::string name{};
  Word element_size = 0;  // If that is known.
  native::StackId allocated_at = 0;
  native::StackId freed_at = 0;
  bool is_freed = false;
  bool starts_unset = kind != Kind::variable && kind != Kind::registered;

  [[nodiscard]] bool has(Word start, Word count) const {
    return start - address <= size && count <= size - (start - address);
  }
  [[nodiscard]] bool is_for_the_host() const { return kind >= Kind::managed; }
};

class Memory {
 public:
  static constexpr Word capacity = Word{16} << 30U;
  // What memory holds before it is written. It is no likely number, and no valid pointer.
  static constexpr int filler = 0xA5;

  // It is an Error if there is no room for it. There is one in a process, and it lasts as long.
  Memory();

  void begin_execution();

  // Each of these is 0 if there is no room. The first two last for all executions.
  Word place_variable(Word size);
  Word place_for_thread(Word thread, Word nth, Word size);
  Word place(Word size);
  // Unless it is a variable or the host's own, what it holds is not known.
  Buffer& add(Buffer::Kind kind, Word address, Word size);
  void remove(const Buffer& registered);

  [[nodiscard]] bool reaches(Word address) const {
    return area.contains(address) || (has_registered_ && with(address) != nullptr);
  }
  // The one that has it, even if that has been freed, or null.
  [[nodiscard]] Buffer* with(Word address) const;
  // The same, or one that it has just missed.
  [[nodiscard]] Buffer* near(Word address) const;

  std::size_t bytes_of_shadows = 0;

 private:
  static constexpr native::Range area{0x3000'0000'0000, 0x3000'0000'0000 + 2 * capacity};

  std::map<Word, Buffer> buffers_;
  std::map<std::tuple<Word, Word, Word>, Word> of_threads_;
  Word next_lasting_ = area.begin;
  Word next_ = 0;
  bool has_registered_ = false;
};

}  // namespace heddle::cuda
