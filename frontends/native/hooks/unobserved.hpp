// The memory whose loads and stores a thread need not report for now.
#pragma once

#include "frontends/native/hooks/interface.hpp"

namespace heddle::native {

// The last range that the observer has let this thread pass over. Without one it stays empty.
struct Unobserved {
  Range range;
  const std::atomic<std::uint64_t>* version;
  std::uint64_t valid_version;

  [[gnu::always_inline]] bool covers(Word address, Word size) const {
    if (!range.contains(address) || size > range.end - address) [[unlikely]]
      return false;
    return __builtin_expect(version->load(std::memory_order_relaxed) == valid_version, 1) != 0;
  }
};

#pragma GCC visibility push(default)
extern "C" {
// For its loads, and for its stores.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local std::array<Unobserved, 2>
    heddle_unobserved;
// Reports an access that those do not cover.
void heddle_report_access(Word address, Word size, Call call, const void* caller);
}
#pragma GCC visibility pop

// It is about the caller of the hook that it is inlined into.
[[gnu::always_inline]] inline void access(Call call, const volatile void* address, Word size) {
  const auto start = reinterpret_cast<Word>(address);
  const bool is_write = call == Call::write || call == Call::write_volatile;
  if (!heddle_unobserved[is_write ? 1 : 0].covers(start, size)) [[unlikely]]
    heddle_report_access(start, size, call, __builtin_return_address(0));
}

}  // namespace heddle::native
