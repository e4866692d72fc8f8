/* `heddle build` puts this before each source. It turns into calls what the compiler would expand
 * in place, after its instrumentation has passed. */
#if !defined(__ASSEMBLER__) && !defined(HEDDLE_PRELUDE_H)
#define HEDDLE_PRELUDE_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

void __heddle_pause(void) __attribute__((__nothrow__));
#define __builtin_ia32_pause() __heddle_pause()

#ifndef __clang__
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
#endif
#endif
