#include "report/pieces.hpp"

#include <algorithm>
#include <cstring>

#include "base/text.hpp"
#include "core/layout_fields.hpp"

namespace heddle {

std::vector<Piece> pieces_of(const Layout& layout, const Step& step, Word word) {
  std::vector<Word> words;
  for (const Value item : step.words.items()) {
    words.push_back(parse_integer<Word>(item.json()).value_or(0));
  }
  if (words.empty()) words.push_back(word);
  const auto bytes = std::as_bytes(std::span{words});
  const auto size = static_cast<std::uint32_t>(std::min<std::size_t>(step.size, bytes.size()));

  std::vector<Piece> pieces;
  for_each_field(layout, {step.address.offset, size}, [&](Layout::Extent field) {
    for (std::uint32_t done = 0; done < field.size; done += sizeof(Word)) {
      Piece piece{{field.offset + done, std::min<std::uint32_t>(field.size - done, sizeof(Word))}};
      std::memcpy(&piece.value, &bytes[piece.extent.offset - step.address.offset],
                  piece.extent.size);
      pieces.push_back(piece);
    }
  });
  std::ranges::sort(pieces, {}, [](const Piece& piece) { return piece.extent.offset; });
  return pieces;
}

}  // namespace heddle
