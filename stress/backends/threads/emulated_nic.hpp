// A thread that stands in for an RDMA NIC. It moves one fragment at a time, of any access that the
// rules in runtime/nic.hpp let go next, and pauses between fragments.
//
// A plain copy would tear where the NIC must not, so the NIC moves each fragment under a lock,
// and the owners' processors take the same lock. That lock also drains their store buffers, which
// is the one freedom of the `rdma-*` machines that this NIC never uses.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/random.hpp"
#include "runtime/nic.hpp"
#include "runtime/transfers.hpp"

namespace heddle {

class EmulatedNic {
 public:
  static std::vector<Parameter> parameters();
  // It is an Error if that parameter is out of range.
  static std::chrono::microseconds longest_pause(const Settings& settings);

  EmulatedNic(const NicKind& kind, const Settings& settings, std::uint64_t seed);

  // `memory` is where offset 0 lies.
  void post(std::uint32_t worker, Transfer& transfer, std::byte* memory);
  // Returns when all that `wait` awaits of this worker's accesses has taken effect.
  void await(std::uint32_t worker, const detail::Access& wait);
  // An access by an owner's own processor.
  detail::Bits let_in(const detail::Access& access, std::byte* location);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Work {
    std::uint32_t worker;
    Transfer* transfer;
    std::byte* memory;
    std::vector<std::uint32_t> left{};  // Where its fragments start, highest first.
    std::size_t fragments = 0;
  };

  void serve(const std::stop_token& stop);
  std::size_t choose_work();
  void copy_a_fragment(Work& work);
  void modify(const Work& work, Lock& lock);
  // Lets go of the lock, and sleeps once in so many times.
  void pause(Lock& lock, std::size_t once_in);

  NicKind kind_;
  bool has_global_atomics_;
  bool is_relaxed_;
  std::chrono::nanoseconds longest_pause_;
  Random random_;

  std::mutex mutex_;
  std::deque<Work> queue_;  // Oldest first.
  std::condition_variable_any posted_;
  std::condition_variable finished_;
  std::jthread thread_;
};

}  // namespace heddle
