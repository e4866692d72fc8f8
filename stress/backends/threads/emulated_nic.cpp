#include "stress/backends/threads/emulated_nic.hpp"

#include <algorithm>
#include <cstring>

#include "core/settings.hpp"
#include "stress/backends/common/delays.hpp"
#include "stress/backends/common/processor.hpp"

namespace heddle {
namespace {

constexpr std::size_t most_at_once = 16;  // The oldest accesses, among which the NIC chooses.
constexpr std::size_t pauses_in_a_long_access = 3;

}  // namespace

std::vector<Parameter> EmulatedNic::parameters() {
  return {atomics_parameter(),
          relaxed_ordering_parameter(),
          {"card-pause-us", "60", "The longest pause of the emulated NIC between fragments."}};
}

std::chrono::microseconds EmulatedNic::longest_pause(const Settings& settings) {
  return std::chrono::microseconds{setting_in_range(settings, "card-pause-us", 1, 100'000)};
}

EmulatedNic::EmulatedNic(const NicKind& kind, const Settings& settings, std::uint64_t seed)
    : kind_{kind},
      has_global_atomics_{has_global_atomics(settings)},
      is_relaxed_{has_relaxed_ordering(settings)},
      longest_pause_{longest_pause(settings)},
      random_{seed},
      thread_{[this](const std::stop_token& stop) { serve(stop); }} {}

void EmulatedNic::post(std::uint32_t worker, Transfer& transfer, std::byte* memory) {
  const auto first = transfer.access.address.offset;
  Work work{worker, &transfer, memory};
  for (auto end = first + transfer.access.size; end > first; end = work.left.back()) {
    work.left.push_back(std::max(first, (end - 1) / kind_.granule * kind_.granule));
  }
  work.fragments = work.left.size();
  const Lock lock{mutex_};
  queue_.push_back(std::move(work));
  posted_.notify_one();
}

void EmulatedNic::await(std::uint32_t worker, const detail::Access& wait) {
  Lock lock{mutex_};
  finished_.wait(lock, [&] {
    return std::ranges::none_of(queue_, [&](const Work& work) {
      return work.worker == worker && Transfers::awaits(wait, *work.transfer);
    });
  });
}

detail::Bits EmulatedNic::let_in(const detail::Access& access, std::byte* location) {
  const Lock lock{mutex_};
  return common::access_directly(access, location);
}

// Only this thread takes from the queue, so a place in it outlasts a pause.
void EmulatedNic::serve(const std::stop_token& stop) {
  common::allow_short_sleeps();
  Lock lock{mutex_};
  while (posted_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    pause(lock, 2 + queue_.front().fragments / pauses_in_a_long_access);
    const auto place = choose_work();
    Work& work = queue_[place];
    if (is_nic_atomic(work.transfer->access.action)) {
      modify(work, lock);
    } else if (copy_a_fragment(work); !work.left.empty()) {
      continue;
    }
    queue_.erase(queue_.begin() + static_cast<std::ptrdiff_t>(place));
    finished_.notify_all();
  }
}

// The oldest can always go.
std::size_t EmulatedNic::choose_work() {
  for (;;) {
    const std::uint32_t place = random_.below(std::min(queue_.size(), most_at_once));
    const Work& work = queue_[place];
    if (std::none_of(queue_.begin(), queue_.begin() + place, [&](const Work& earlier) {
          return earlier.worker == work.worker &&
                 must_follow(work.transfer->access, earlier.transfer->access, is_relaxed_);
        })) {
      return place;
    }
  }
}

void EmulatedNic::copy_a_fragment(Work& work) {
  if (!ascends(kind_, work.transfer->access, is_relaxed_))
    std::swap(work.left[random_.below(work.left.size())], work.left.back());
  const auto offset = work.left.back();
  work.left.pop_back();
  const detail::Access& access = work.transfer->access;
  const auto rest = work.transfer->data().subspan(offset - access.address.offset);
  const auto size = std::min<std::size_t>(rest.size(), kind_.granule - offset % kind_.granule);
  if (only_writes(access.action)) {
    std::memcpy(work.memory + offset, rest.data(), size);
  } else {
    std::memcpy(rest.data(), work.memory + offset, size);
  }
}

void EmulatedNic::modify(const Work& work, Lock& lock) {
  const detail::Access& access = work.transfer->access;
  std::byte* word = work.memory + word_around(access);
  const WordUpdate update = update_word(access, detail::from_bytes<Word>(word));
  if (!has_global_atomics_) pause(lock, 2);
  if (update.writes) std::memcpy(word, &update.left, sizeof(Word));
  if (has_result(access.action)) {
    std::memcpy(work.transfer->data().data(), &update.found, access.size);
  }
}

void EmulatedNic::pause(Lock& lock, std::size_t once_in) {
  lock.unlock();
  if (random_.below(once_in) == 0) {
    const auto longest = static_cast<std::uint64_t>(longest_pause_.count());
    std::this_thread::sleep_for(std::chrono::nanoseconds{random_.below(longest)});
  }
  lock.lock();
}

}  // namespace heddle
