// A prefix sum with decoupled look-back (Merrill and Garland, 2016). Each lane has one item. A warp
// sums by shuffles, a block through its own memory, and a tile looks back at those before it.
#include <cstdint>
#include <string>

#include <heddle/heddle.hpp>

namespace gpu_scan {
namespace {

using heddle::Expect;
using heddle::Order;
using heddle::Ptr;
using heddle::Scope;
using heddle::Shared;
using Sum = std::int64_t;

enum class Mistake : std::uint8_t { none, by_block_number, no_fence, no_block_barrier };

enum Status : int { nothing, has_aggregate, has_prefix };

struct Tile {
  int status = nothing;
  Sum aggregate = 0;  // Of its own items,
  Sum prefix = 0;     // and with all before them.
  HEDDLE_FIELDS(status, aggregate, prefix);
};

template <Mistake mistake>
class Scan {
 public:
  explicit Scan(heddle::Setup& setup)
      : drawn_{setup.place<std::uint32_t>("drawn")},
        tiles_{setup.array<Tile>("tiles", setup.grid().blocks)},
        own_tile_{setup.per_block<std::uint32_t>("tile")},
        warp_sums_{setup.per_block<Sum>("warp_sums", setup.grid().warps)},
        before_{setup.per_block<Sum>("before")} {}

  // Item n is n + 1.
  HEDDLE_FN Sum scan(Shared& memory) const {
    const heddle::Grid grid = memory.grid();
    const auto [block, warp, lane] = memory.coordinates();
    const bool is_last = warp + 1 == grid.warps && lane + 1 == grid.lanes;
    const std::uint32_t tile =
        mistake == Mistake::by_block_number ? block : draw_tile(memory, is_last);
    const Sum item = (tile * grid.warps + warp) * grid.lanes + lane + 1;

    Sum sum = item;
    for (std::uint32_t distance = 1; distance < grid.lanes; distance *= 2) {
      const Sum lower = memory.shuffle(sum, lane < distance ? lane : lane - distance);
      if (lane >= distance) sum += lower;
    }
    if (lane + 1 == grid.lanes) memory.write(warp_sums_.of(memory)[warp], sum);
    if (mistake != Mistake::no_block_barrier) memory.sync_block();
    for (std::uint32_t other = 0; other < warp; ++other)
      sum += memory.read(warp_sums_.of(memory)[other]);

    if (is_last) memory.write(before_.of(memory), look_back(memory, tile, sum));
    memory.sync_block();
    sum += memory.read(before_.of(memory));
    memory.check(sum == item * (item + 1) / 2, "each lane ends with the right prefix");
    return sum;
  }

 private:
  // So all tiles before its own belong to blocks that have started.
  HEDDLE_FN std::uint32_t draw_tile(Shared& memory, bool is_last) const {
    if (is_last)
      memory.write(own_tile_.of(memory),
                   memory.fetch_add(drawn_, 1, {Order::relaxed, Scope::device}));
    memory.sync_block();
    return memory.read(own_tile_.of(memory));
  }

  // Gives the sum of the tiles before.
  HEDDLE_FN Sum look_back(Shared& memory, std::uint32_t tile, Sum aggregate) const {
    if (tile > 0) publish(memory, tile, &Tile::aggregate, aggregate, has_aggregate);
    Sum before = 0;
    int status = has_aggregate;
    for (auto other = tile; other-- > 0 && status == has_aggregate;) {
      memory.spin_until([&] {
        status = memory.load(tiles_[other].field(&Tile::status), {Order::acquire, Scope::device});
        return status != nothing;
      });
      before += memory.read(status == has_prefix ? tiles_[other].field(&Tile::prefix)
                                                 : tiles_[other].field(&Tile::aggregate));
    }
    publish(memory, tile, &Tile::prefix, before + aggregate, has_prefix);
    return before;
  }

  HEDDLE_FN void publish(Shared& memory, std::uint32_t tile, Sum Tile::*field, Sum sum,
                         Status status) const {
    constexpr Order order = mistake == Mistake::no_fence ? Order::relaxed : Order::release;
    memory.write(tiles_[tile].field(field), sum);
    memory.store(tiles_[tile].field(&Tile::status), status, {order, Scope::device});
  }

  Ptr<std::uint32_t> drawn_;
  Ptr<Tile> tiles_;
  heddle::PerBlock<std::uint32_t> own_tile_;
  heddle::PerBlock<Sum> warp_sums_;
  heddle::PerBlock<Sum> before_;
};

// No GPU leaves a block unstarted when there are so few, and it may forgive a race. On `threads`, a
// race shows in the recorded steps.
template <Mistake mistake>
auto variant(const std::string& name, const std::string& summary) {
  constexpr bool is_right = mistake == Mistake::none;
  constexpr Expect on_hardware = is_right ? Expect::holds : Expect::either;
  return heddle::protocol<Scan<mistake>>(
             "gpu-scan/" + name, summary,
             heddle::operation<&Scan<mistake>::scan>("scan", {}, {.calls = 1}))
      .collective()
      .actors(8, 8)
      .meant_for("gpu", "cuda")
      .preset("placement", "2x2x2")
      .preset("fairness", "weak_obe")
      .expect("gpu", is_right ? Expect::holds : Expect::violated)
      .expect("cuda", on_hardware)
      .expect("threads",
              is_right || mistake == Mistake::by_block_number ? on_hardware : Expect::violated);
}

HEDDLE_REGISTER(variant<Mistake::none>("look-back", "A block draws its tile from a counter."));
HEDDLE_REGISTER(variant<Mistake::by_block_number>("by-block-number",
                                                  "It may wait for a block that never starts."));
HEDDLE_REGISTER(variant<Mistake::no_fence>("no-fence", "It raises its flag without a release."));
HEDDLE_REGISTER(variant<Mistake::no_block_barrier>(
    "no-block-barrier", "A warp reads another's sum without the block's barrier."));

}  // namespace
}  // namespace gpu_scan
