#include "stress/watch/preload/shortages.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/death.hpp"
#include "stress/watch/preload/rank.hpp"

namespace heddle::watch {
namespace {

std::atomic<bool> is_listening{false};
std::atomic<int> last_shortage{0};

// Notes the code that is to be put into words, and gives libc's function for that.
template <class Function>
Function* reporting(int code, const char* name) {
  if (is_listening && is_shortage(code) && !is_inside_call()) last_shortage = code;
  const int before = errno;
  static auto* const real = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  errno = before;
  return real;
}

}  // namespace

void listen_for_shortages() { is_listening = true; }

int reported_shortage() { return last_shortage; }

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
