// The probe's judgement of a READ, against a simulation that knows when each word was fetched.
#include "stress/probe/snapshot.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/effort.hpp"

namespace heddle::probe {
namespace {

constexpr std::uint32_t words_of_a_line = detail::line_size / sizeof(Word);

// A writer sweeps over `count` words, from the `first` of a line. Word n is fetched after as many
// stores as moment(n) says, past the first sweep.
template <class Moment>
Snapshot read_at(std::uint32_t first, std::uint32_t count, bool descends, Moment moment) {
  std::vector<Word> words;
  for (std::uint32_t n = 0; n < count; ++n) {
    const auto place = descends ? count - 1 - n : n;
    auto store = count - 1 + moment(first + n);
    while (store % count != place) --store;
    words.push_back(timestamp(store));
  }
  return examine(words, first * sizeof(Word), count);
}

TEST(Snapshot, NoNicIsAccusedOfWhatItDoesNotDo) {
  Random random{1};
  std::uint64_t torn_lines = 0;
  std::uint64_t out_of_order = 0;
  std::uint64_t torn = 0;
  const auto cases = test::effort(5000);
  for (std::uint64_t n = 0; n < cases; ++n) {
    const auto first = random.below(words_of_a_line);
    const auto count = 1 + random.below(24);
    const bool descends = random.below(2) == 0;
    const auto read = [&](auto moment) { return read_at(first, count, descends, moment); };
    const auto any = [&](std::uint32_t part) { return Random{derive(n, part)}.below(40); };

    ASSERT_FALSE(read([&](std::uint32_t /*word*/) { return any(0); }).is_torn);
    const auto ordered = read([&](std::uint32_t word) {
      return any(word / words_of_a_line) + 40 * (word / words_of_a_line);
    });
    ASSERT_FALSE(ordered.has_torn_line || ordered.is_out_of_order);
    const auto lines = read([&](std::uint32_t word) { return any(word / words_of_a_line); });
    ASSERT_FALSE(lines.has_torn_line);
    const auto words = read(any);
    ASSERT_FALSE(words.has_torn_word);

    torn += ordered.is_torn ? 1 : 0;
    out_of_order += lines.is_out_of_order ? 1 : 0;
    torn_lines += words.has_torn_line ? 1 : 0;
  }
  EXPECT_GT(std::min({torn, out_of_order, torn_lines}), cases / 10);
}

TEST(Snapshot, BytesOfTwoStoresAreATornWord) {
  for (std::uint32_t bits = 8; bits < 64; bits += 8) {
    const Word low = (Word{1} << bits) - 1;
    const Word torn = (timestamp(0x0102'0304) & low) | (timestamp(0x0506'0708) & ~low);
    EXPECT_TRUE(examine({&torn, 1}, 0, 1).has_torn_word) << bits;
  }
}

}  // namespace
}  // namespace heddle::probe
