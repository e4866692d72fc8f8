#include "scatter.hpp"

namespace scatterv {
namespace {

struct TwoLevel : Plan {};

struct ShortBuffer : Plan {
  [[nodiscard]] int room_for_band(int /*band*/) const {
    return columns.whole * (rows.whole / rows.parts);
  }
};

struct StaleCounts : Plan {
  [[nodiscard]] std::vector<int> tile_counts(int /*band*/) const {
    auto counts = band_counts();
    counts.resize(static_cast<std::size_t>(columns.parts));
    return counts;
  }
};

HEDDLE_REGISTER(variant<TwoLevel>("two-level", "A grid scattered in bands, then in tiles.",
                                  Expect::holds));
HEDDLE_REGISTER(variant<ShortBuffer>("short-buffer", "A band's buffer is sized by the even share.",
                                     Expect::violated));
HEDDLE_REGISTER(variant<StaleCounts>("stale-counts",
                                     "The second level reuses the first level's counts.",
                                     Expect::violated));

}  // namespace
}  // namespace scatterv
