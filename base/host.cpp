#include "base/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <array>

namespace heddle {

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::uint32_t usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<std::uint32_t>(CPU_COUNT(&allowed));
}

const std::filesystem::path& own_binary() {
  static const auto path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

std::filesystem::path own_prefix() { return own_binary().parent_path().parent_path(); }

std::optional<std::filesystem::path> installed_library(const std::string& name) {
  for (const std::filesystem::path& folder :
       {own_prefix() / "lib/heddle", {HEDDLE_INSTALLED_LIBRARIES}, {HEDDLE_BUILT_LIBRARIES}}) {
    if (exists(folder / name)) return folder / name;
  }
  return std::nullopt;
}

}  // namespace heddle
