// Hears a program report that it has run out of memory, space or descriptors. Its errno would not
// do: perror and Fortran's run-time library have overwritten that by the time it exits.
#include <dlfcn.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/death.hpp"
#include "stress/watch/preload/rank.hpp"

namespace heddle::watch {
namespace {

// Notes the code that is to be put into words, and gives libc's function for that.
template <class Function>
Function* reporting(int code, const char* name) {
  const int before = errno;
  if (is_shortage(code) && !is_inside_call()) this_rank().note_shortage(code);
  static auto* const real = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  errno = before;
  return real;
}

}  // namespace
}  // namespace heddle::watch

// No two of these have the same type, so each has a `real` of its own.
using heddle::watch::reporting;

extern "C" void perror(const char* prefix) {
  reporting<void(const char*)>(errno, "perror")(prefix);
}

extern "C" char* strerror(int code) noexcept {
  return reporting<char*(int)>(code, "strerror")(code);
}

extern "C" char* strerror_l(int code, locale_t locale) noexcept {
  return reporting<char*(int, locale_t)>(code, "strerror_l")(code, locale);
}
