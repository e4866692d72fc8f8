#include "stress/backends/common/clock.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/file.hpp"

namespace heddle::common {

std::string clock_identity() {
  std::error_code before_time_namespaces;
  return read_file("/proc/sys/kernel/random/boot_id") +
         std::filesystem::read_symlink("/proc/self/ns/time", before_time_namespaces).string();
}

RankHost place_clock(const ClockReading& first, const std::optional<ClockReading>& second,
                     Time last) {
  if (first.is_reference) return {};
  // NTP slews each of two clocks by up to 500 parts in a million.
  const auto drift = std::max<std::int64_t>(number(last) - number(first.time), 0) / 1000;
  const auto least = second ? std::min(first.least, second->least) : first.least - drift;
  const auto most = second ? std::max(first.most, second->most) : first.most + drift;
  return {.clock_offset = least + (most - least) / 2, .clock_uncertainty = (most - least) / 2 + 1};
}

}  // namespace heddle::common
