#include "base/compression.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>

#include "base/error.hpp"

namespace heddle {
namespace {

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw Error{fmt::format("zstd: {}", ZSTD_getErrorName(result))};
  return result;
}

}  // namespace

// pzstd starts with a skippable frame.
bool is_compressed(std::string_view bytes) {
  return bytes.starts_with("\x28\xB5\x2F\xFD") || bytes.starts_with("\x50\x2A\x4D\x18");
}

std::string compress(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx};
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(
      checked(ZSTD_compress2(context.get(), out.data(), out.size(), text.data(), text.size())));
  return out;
}

ByteSource decompressing(std::string start, ByteSource rest) {
  const std::shared_ptr<ZSTD_DCtx> context{ZSTD_createDCtx(), ZSTD_freeDCtx};
  return [context, packed = std::move(start), rest = std::move(rest), used = std::size_t{0},
          in_frame = false](std::span<char> buffer) mutable -> std::size_t {
    for (;;) {
      if (used == packed.size()) {
        packed.resize(ZSTD_DStreamInSize());
        packed.resize(rest(packed));
        used = 0;
      }
      if (packed.empty() && !in_frame) return 0;
      ZSTD_inBuffer input{packed.data(), packed.size(), used};
      ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
      in_frame = checked(ZSTD_decompressStream(context.get(), &output, &input)) != 0;
      used = input.pos;
      if (output.pos > 0) return output.pos;
      if (packed.empty() && in_frame) throw Error{"the compressed data is cut short"};
    }
  };
}

}  // namespace heddle
