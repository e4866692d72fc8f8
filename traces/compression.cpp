#include "traces/compression.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>

#include "core/error.hpp"

namespace heddle {
namespace {

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) throw Error{fmt::format("zstd: {}", ZSTD_getErrorName(result))};
  return result;
}

}  // namespace

bool is_compressed(std::string_view bytes) { return bytes.starts_with("\x28\xB5\x2F\xFD"); }

std::string compress(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx};
  checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1));
  std::string out(ZSTD_compressBound(text.size()), '\0');
  out.resize(
      checked(ZSTD_compress2(context.get(), out.data(), out.size(), text.data(), text.size())));
  return out;
}

std::string decompress(std::string_view bytes, std::uint64_t limit) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context{ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx};
  std::string out;
  std::string chunk(ZSTD_DStreamOutSize(), '\0');
  ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
  for (;;) {
    ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
    const auto wanted = checked(ZSTD_decompressStream(context.get(), &output, &input));
    out.append(chunk.data(), output.pos);
    if (out.size() > limit) throw Error{"it unpacks to more than the memory limit (--memory)"};
    if (input.pos < input.size) continue;
    if (wanted == 0) return out;
    if (output.pos < output.size) throw Error{"the compressed data is cut short"};
  }
}

}  // namespace heddle
