// What one thread of a program runs on: a stack, a heap and thread-local storage, at addresses that
// are the same in each run.
//
// All threads take turns on one real thread. Each borrows the storage of another that never runs,
// so libc takes it for that one.
#pragma once

#include <span>
#include <vector>

#include "frontends/native/heap.hpp"
#include "frontends/native/image.hpp"

namespace heddle::native {

// Of the real thread. It is where thread-local storage is found.
Word thread_pointer();
void set_thread_pointer(Word pointer);

class Thread {
 public:
  // It lasts as long as the process. It is an Error if there is no room for it.
  Thread(std::uint32_t number, const Image& image);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() = default;

  // Of the thread whose area has this address, if it is below `most_threads`.
  static Word owner_of(Word address) { return (address - areas.begin) / area_size; }

  // Its pthread_t, which is also its thread pointer.
  [[nodiscard]] Word handle() const { return handle_; }
  [[nodiscard]] std::span<const Frame> frames() const {
    return {first_frame_ + 1, context.top + 1};
  }
  [[nodiscard]] bool has_in_heap(Word address) const { return address >= heap_start(); }

  // Runs `function` on a stack of zeros, with fresh thread-local storage. The caller's own stack
  // becomes the runtime's.
  [[noreturn]] void enter(const Hooks& hooks, Word function, Word argument);
  // It has asked the runtime from there.
  void note_call(const void* from) {
    caller = from;
    lowest_ = std::min(lowest_, reinterpret_cast<Word>(context.registers));
  }
  void forget_frames() { context.top = first_frame_; }

  const std::uint32_t number;
  const Range stack;
  Context context;
  Heap heap{heap_start()};
  const void* caller = nullptr;

 private:
  struct Storage {
    std::span<std::byte> place;
    std::span<const std::byte> initial;
  };

  [[nodiscard]] Word heap_start() const;
  void start_lender(const Image& image);
  void clear_stack();

  Frame* first_frame_;
  Word handle_ = 0;
  Word lowest_ = stack.end;
  std::vector<Storage> storage_;
};

}  // namespace heddle::native
