// memcpy and its kin, whose accesses no instrumentation shows.
#include <algorithm>
#include <cstdarg>

#include "frontends/native/hooks/hook.hpp"

namespace heddle::native {
namespace {

[[gnu::always_inline]] inline void reads(const void* address, Word size) {
  report_access(Call::read, address, size);
}
[[gnu::always_inline]] inline void writes(const void* address, Word size) {
  report_access(Call::write, address, size);
}

// A comparison reads no further than the first difference.
Word compared_length(const char* a, const char* b, Word most) {
  Word length = 0;
  while (length < most && a[length] == b[length] && a[length] != '\0') ++length;
  return std::min(length + 1, most);
}

}  // namespace

HEDDLE_HOOK(void*, memmove, void* to, const void* from, Word size) {
  writes(to, size);
  reads(from, size);
  return next_memmove()(to, from, size);
}
HEDDLE_HOOK(void*, memset, void* to, int byte, Word size) {
  writes(to, size);
  return next_memset()(to, byte, size);
}
HEDDLE_HOOK(int, memcmp, const void* a, const void* b, Word size) {
  reads(a, size);
  reads(b, size);
  return next_memcmp()(a, b, size);
}
HEDDLE_HOOK(void*, memchr, const char* bytes, int byte, Word size) {
  void* found = next_memchr()(bytes, byte, size);
  reads(bytes, found == nullptr ? size : word_of(found) - word_of(bytes) + 1);
  return found;
}

#define HEDDLE_ALIAS(name, target)         \
  extern "C" [[gnu::visibility("default"), \
               gnu::alias(#target)]] decltype(hook_##target) hook_##name asm(#name);
HEDDLE_ALIAS(memcpy, memmove)
HEDDLE_ALIAS(bcmp, memcmp)
HEDDLE_ALIAS(__tsan_memcpy, memmove)
HEDDLE_ALIAS(__tsan_memmove, memmove)
HEDDLE_ALIAS(__tsan_memset, memset)

HEDDLE_HOOK(Word, strlen, const char* text) {
  const Word length = next_strlen()(text);
  reads(text, length + 1);
  return length;
}
HEDDLE_HOOK(int, strncmp, const char* a, const char* b, Word most) {
  if (is_followed()) {
    reads(a, compared_length(a, b, most));
    reads(b, compared_length(a, b, most));
  }
  return next_strncmp()(a, b, most);
}
HEDDLE_HOOK(int, strcmp, const char* a, const char* b) {
  if (is_followed()) {
    reads(a, compared_length(a, b, never));
    reads(b, compared_length(a, b, never));
  }
  return next_strcmp()(a, b);
}
HEDDLE_HOOK(Word, strnlen, const char* text, Word most) {
  if (is_followed()) reads(text, compared_length(text, text, most));
  return next_strnlen()(text, most);
}

#define HEDDLE_COPY(name)                                \
  HEDDLE_HOOK(char*, name, char* to, const char* from) { \
    if (is_followed()) {                                 \
      reads(from, next_strlen()(from) + 1);              \
      writes(to, next_strlen()(from) + 1);               \
    }                                                    \
    return next_##name()(to, from);                      \
  }
HEDDLE_COPY(strcpy)
HEDDLE_COPY(stpcpy)

// Each reads all of its first argument, and may have a second in a register.
#define HEDDLE_READER(name)                                  \
  HEDDLE_HOOK(Word, name, const char* text, Word other) {    \
    if (is_followed()) reads(text, next_strlen()(text) + 1); \
    return next_##name()(text, other);                       \
  }
HEDDLE_READER(strrchr)
HEDDLE_READER(puts)
HEDDLE_READER(fputs)

HEDDLE_HOOK(char*, strchr, const char* text, int letter) {
  char* found = next_strchr()(text, letter);
  if (is_followed())
    reads(text, (found == nullptr ? next_strlen()(text) : word_of(found - text)) + 1);
  return found;
}
HEDDLE_HOOK(char*, strstr, const char* text, const char* part) {
  char* found = next_strstr()(text, part);
  if (is_followed()) {
    const Word length = next_strlen()(part);
    reads(part, length + 1);
    reads(text, found == nullptr ? next_strlen()(text) + 1 : word_of(found - text) + length);
  }
  return found;
}
HEDDLE_HOOK(Word, fwrite, const void* items, Word size, Word count, void* stream) {
  reads(items, size * count);
  return next_fwrite()(items, size, count, stream);
}
HEDDLE_HOOK(void, qsort, void* items, Word count, Word size, void* compare) {
  writes(items, count * size);
  next_qsort()(items, count, size, compare);
}
HEDDLE_HOOK(char*, strncat, char* to, const char* from, Word most) {
  if (is_followed()) {
    reads(to, next_strlen()(to));
    reads(from, compared_length(from, from, most));
    writes(to + next_strlen()(to), next_strnlen()(from, most) + 1);
  }
  return next_strncat()(to, from, most);
}
HEDDLE_HOOK(char*, strncpy, char* to, const char* from, Word size) {
  if (is_followed()) reads(from, compared_length(from, from, size));
  writes(to, size);
  return next_strncpy()(to, from, size);
}
HEDDLE_HOOK(char*, strcat, char* to, const char* from) {
  if (is_followed()) {
    reads(to, next_strlen()(to));
    reads(from, next_strlen()(from) + 1);
    writes(to + next_strlen()(to), next_strlen()(from) + 1);
  }
  return next_strcat()(to, from);
}

// The text is measured first, so that the write is checked before it is made.
HEDDLE_HOOK(int, vsnprintf, char* to, Word size, const char* format, std::va_list arguments) {
  if (is_followed()) {
    std::va_list again;
    va_copy(again, arguments);
    writes(to, std::min(size, word_of(next_vsnprintf()(nullptr, 0, format, again) + 1)));
    va_end(again);
  }
  return next_vsnprintf()(to, size, format, arguments);
}
HEDDLE_EXPORT(int, snprintf, char* to, Word size, const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const int length = hook_vsnprintf(to, size, format, arguments);
  va_end(arguments);
  return length;
}
HEDDLE_EXPORT(int, sprintf, char* to, const char* format, ...) {
  constexpr Word no_limit = 0x7FFF'FFFF;
  std::va_list arguments;
  va_start(arguments, format);
  const int length = hook_vsnprintf(to, no_limit, format, arguments);
  va_end(arguments);
  return length;
}

}  // namespace heddle::native
