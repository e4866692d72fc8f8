#include "base/file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <random>

#include "base/error.hpp"

namespace heddle {
namespace {

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

// Process ids are not unique among the hosts that share a folder.
std::string unique_name() {
  return fmt::format(".heddle-{}-{:08x}", getpid(), std::random_device{}());
}

// Returns errno, or 0.
int write_new(const std::filesystem::path& path, std::string_view bytes,
              const char* mode = "wbxe") {
  File file{std::fopen(path.c_str(), mode)};
  if (!file || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size()) return errno;
  return std::fclose(file.release()) == 0 ? 0 : errno;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file{std::fopen(path.c_str(), "rbe")};
  if (!file) throw system_error("cannot open " + path.string());
  std::string bytes;
  std::error_code has_no_size;
  if (const auto size = std::filesystem::file_size(path, has_no_size); !has_no_size)
    bytes.reserve(size);
  std::array<char, 1U << 16U> chunk{};
  while (const auto size = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    bytes.append(chunk.data(), size);
  }
  if (std::ferror(file.get()) != 0) throw system_error("cannot read " + path.string());
  return bytes;
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  // A rename would replace the device, pipe or link itself, as with /dev/stdout.
  std::error_code missing;
  const auto status = std::filesystem::symlink_status(path, missing);
  if (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status)) {
    const int failure = write_new(path, bytes, "wbe");
    if (failure != 0) throw system_error("cannot write " + path.string(), failure);
    return;
  }
  const auto draft = path.parent_path() / unique_name();
  int failure = write_new(draft, bytes);
  if (failure == 0 && std::rename(draft.c_str(), path.c_str()) != 0) failure = errno;
  if (failure != 0) {
    std::remove(draft.c_str());
    throw system_error("cannot write " + path.string(), failure);
  }
}

void ensure_writable(const std::filesystem::path& folder) {
  std::error_code made;
  std::filesystem::create_directories(folder, made);
  const auto probe = folder / unique_name();
  const int failure = made ? made.value() : write_new(probe, "\n");
  std::remove(probe.c_str());
  if (failure != 0) throw system_error("cannot write in the folder " + folder.string(), failure);
}

}  // namespace heddle
