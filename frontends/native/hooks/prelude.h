/* `heddle build` puts this before each source. It turns into calls what the compiler would expand
 * in place, after its instrumentation has passed. */
#if !defined(__ASSEMBLER__) && !defined(__CUDACC__) && !defined(HEDDLE_PRELUDE_H)
#define HEDDLE_PRELUDE_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

void __heddle_pause(void) __attribute__((__nothrow__));
#define __builtin_ia32_pause() __heddle_pause()

#ifdef __clang__
#ifdef __cplusplus
typedef bool __heddle_bool;
#else
typedef _Bool __heddle_bool;
#endif
__heddle_bool __heddle_begin_swap(__heddle_bool) __attribute__((__nothrow__));
__heddle_bool __heddle_end_swap(__heddle_bool) __attribute__((__nothrow__));
#define __c11_atomic_compare_exchange_weak(...) \
  (__heddle_begin_swap(1), __heddle_end_swap(__c11_atomic_compare_exchange_weak(__VA_ARGS__)))
#define __atomic_compare_exchange_n(at, old, next, weak, ...) \
  __heddle_end_swap(                                          \
      __atomic_compare_exchange_n(at, old, next, __heddle_begin_swap(weak), __VA_ARGS__))
#define __atomic_compare_exchange(at, old, next, weak, ...) \
  __heddle_end_swap(                                        \
      __atomic_compare_exchange(at, old, next, __heddle_begin_swap(weak), __VA_ARGS__))
#else
void* __heddle_memmove(void*, const void*, __SIZE_TYPE__) __asm__("__tsan_memmove")
    __attribute__((__nothrow__));
void* __heddle_memset(void*, int, __SIZE_TYPE__) __asm__("__tsan_memset")
    __attribute__((__nothrow__));
#define __builtin_memcpy(...) __heddle_memmove(__VA_ARGS__)
#define __builtin_memmove(...) __heddle_memmove(__VA_ARGS__)
#define __builtin_memset(...) __heddle_memset(__VA_ARGS__)
#endif

#ifdef __cplusplus
}

/* Before C++20, libstdc++ would use its compiled std::string, whose accesses no hook sees.
 * nvcc compiles a file that has its headers in it already. */
#if __cplusplus <= 201703L && !defined(__CUDA_ARCH_LIST__) && __has_include(<bits/c++config.h>)
#include <bits/c++config.h>
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE (-1)
#endif
#endif
#endif
