#include "frontends/native/thread.hpp"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <thread>

#include "base/error.hpp"

// As the ELF ABI has it.
struct TlsIndex {
  heddle::Word module;
  heddle::Word offset;
};
extern "C" void* __tls_get_addr(TlsIndex* index);

namespace heddle::native {
namespace {

// The parts of an area. Nothing is mapped between them.
constexpr Word mebibyte = Word{1} << 20U;
constexpr Range stack_part{16 * mebibyte, 24 * mebibyte};
constexpr Range lenders_part{32 * mebibyte, 64 * mebibyte};
constexpr Range frames_part{128 * mebibyte, 160 * mebibyte};
constexpr Range heap_part{256 * mebibyte, 256 * mebibyte + Heap::capacity};

Range part_of(std::uint32_t thread, Range part) {
  const Word area = areas.begin + thread * area_size;
  return {area + part.begin, area + part.end};
}

Range mapped(Range range) {
  void* wanted = reinterpret_cast<void*>(range.begin);
  if (mmap(wanted, range.end - range.begin, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != wanted) {
    throw system_error("cannot reserve a stack and a heap for a thread of the program", ENOMEM);
  }
  return range;
}

// libc's function may be hooked.
void system_call(long number, Word first = 0, Word second = 0) {
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second) : "rcx", "r11", "memory");
}

}  // namespace

Word thread_pointer() { return pthread_self(); }

void set_thread_pointer(Word pointer) {
  static const bool has_instruction = (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) != 0;
  if (!has_instruction) return system_call(SYS_arch_prctl, ARCH_SET_FS, pointer);
  asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
}

Thread::Thread(std::uint32_t number, const Image& image)
    : number{number},
      stack{mapped(part_of(number, stack_part))},
      first_frame_{reinterpret_cast<Frame*>(mapped(part_of(number, frames_part)).begin)} {
  mapped(part_of(number, heap_part));
  *first_frame_ = {.stack_pointer = never};
  forget_frames();
  start_lender(image);
}

Word Thread::heap_start() const { return part_of(number, heap_part).begin; }

void Thread::start_lender(const Image& image) {
  struct Task {
    const Image& image;
    std::vector<Storage>& storage;
    std::atomic<bool> is_done{false};
  } task{image, storage_};
  const auto lend = [](void* given) -> void* {
    auto& [image, storage, is_done] = *static_cast<Task*>(given);
    for (const Module& module : image.modules()) {
      const auto* header = module.header(PT_TLS);
      TlsIndex start{module.tls_id, 0};
      if (header == nullptr) continue;
      storage.push_back(
          {{static_cast<std::byte*>(__tls_get_addr(&start)), header->p_memsz},
           {reinterpret_cast<const std::byte*>(module.bias + header->p_vaddr), header->p_filesz}});
    }
    is_done = true;
    for (;;) system_call(SYS_pause);
  };

  const Range room = mapped(part_of(number, lenders_part));
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, reinterpret_cast<void*>(room.begin), room.end - room.begin);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const int error = pthread_create(&handle_, &attributes, lend, &task);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw system_error("cannot start a thread for the program", error);
  while (!task.is_done) std::this_thread::yield();
}

// A library may have gone deeper than any hook has seen.
void Thread::clear_stack() {
  static constexpr std::array<std::byte, 1024> zeros{};
  while (lowest_ - zeros.size() >= stack.begin &&
         std::memcmp(reinterpret_cast<void*>(lowest_ - zeros.size()), zeros.data(), zeros.size()) !=
             0) {
    lowest_ -= zeros.size();
  }
  std::memset(reinterpret_cast<void*>(lowest_), 0, stack.end - lowest_);
  lowest_ = stack.end;
}

// The registers are cleared too, since the thread's frames will save them.
void Thread::enter(const Hooks& hooks, Word function, Word argument) {
  constexpr std::ptrdiff_t room_for_this_frame = 256;
  clear_stack();
  forget_frames();
  for (const auto& [place, initial] : storage_) {
    std::fill(std::ranges::copy(initial, place.begin()).out, place.end(), std::byte{});
  }
  context.runtime_stack = static_cast<std::byte*>(__builtin_frame_address(0)) - room_for_this_frame;
  asm volatile(
      "mov %%rcx, %%rsp; xor %%ebx, %%ebx; xor %%ebp, %%ebp; xor %%r12d, %%r12d;"
      "xor %%r13d, %%r13d; xor %%r14d, %%r14d; xor %%r15d, %%r15d; push $0; jmp *%%rax"
      :
      : "a"(hooks.run_thread), "c"(stack.end), "D"(&context), "S"(function), "d"(argument)
      : "memory");
  __builtin_unreachable();
}

}  // namespace heddle::native
