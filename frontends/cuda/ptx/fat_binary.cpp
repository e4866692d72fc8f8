#include "frontends/cuda/ptx/fat_binary.hpp"

#include <cstdint>
#include <string_view>

#include "base/compression.hpp"
#include "base/error.hpp"
#include "heddle/detail/access.hpp"

namespace heddle::ptx {
namespace {

// NVIDIA does not document these. They are as nvcc 12 and 13 write them.
struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* data;
};

struct Header {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t size;
  std::uint64_t size_of_images;
};

struct Image {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t size;
  std::uint64_t size_of_data;
  std::uint32_t compressed_size;
  std::array<std::uint32_t, 2> unused;
  std::uint32_t architecture;
};

constexpr std::uint32_t magic = 0xBA55'ED50;
constexpr std::uint16_t kind_of_ptx = 1;

std::string unpacked(std::string_view data) {
  if (!is_compressed(data)) throw Error{"its PTX is compressed in a way that heddle cannot read"};
  const ByteSource source = decompressing(std::string{data}, [](auto) { return std::size_t{0}; });
  std::string text;
  std::array<char, 4096> piece{};
  while (const auto size = source(piece)) text.append(piece.data(), size);
  return text;
}

}  // namespace

std::string text_in(const void* wrapper) {
  const char* at = detail::from_bytes<Wrapper>(wrapper).data;
  const auto header = detail::from_bytes<Header>(at);
  at += header.size;
  const char* const end = header.magic == magic ? at + header.size_of_images : at;
  Image best{};
  const char* data = nullptr;
  while (at < end) {
    const auto image = detail::from_bytes<Image>(at);
    if (image.size == 0) break;
    if (image.kind == kind_of_ptx && image.architecture >= best.architecture) {
      best = image;
      data = at + image.size;
    }
    at += image.size + image.size_of_data;
  }
  if (data == nullptr) {
    throw Error{
        "the program has no PTX for it. Compile it without -rdc, and with a virtual architecture "
        "such as -arch=compute_75"};
  }
  return best.compressed_size != 0 ? unpacked({data, best.compressed_size})
                                   : std::string{data, best.size_of_data};
}

}  // namespace heddle::ptx
