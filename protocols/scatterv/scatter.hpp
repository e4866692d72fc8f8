// A grid is scattered in two levels: in bands of rows to the leaders, then in tiles within each
// band.
#pragma once

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

#include <heddle/heddle.hpp>
#include <heddle/mpi.hpp>

namespace scatterv {

using heddle::Expect;

// The first `whole % parts` parts have one more than the others.
struct Split {
  int whole, parts;

  [[nodiscard]] int size(int part) const { return whole / parts + (part < whole % parts ? 1 : 0); }
  [[nodiscard]] int start(int part) const {
    return part * (whole / parts) + std::min(part, whole % parts);
  }
  [[nodiscard]] std::vector<int> counts(int unit) const {
    std::vector<int> counts(static_cast<std::size_t>(parts));
    for (int part = 0; part < parts; ++part)
      counts[static_cast<std::size_t>(part)] = unit * size(part);
    return counts;
  }
};

// Its margins take any overrun. They hold `unset`, which no cell and no other buffer does, so that
// a read of them shows too.
class Buffer {
 public:
  Buffer(int size, int margin, int unset)
      : cells_(static_cast<std::size_t>(size + 2 * margin), unset),
        margin_{margin},
        unset_{unset} {}

  int* data() { return cells_.data() + margin_; }
  [[nodiscard]] bool is_intact() const {
    return std::count(cells_.begin(), cells_.begin() + margin_, unset_) == margin_ &&
           std::count(cells_.end() - margin_, cells_.end(), unset_) == margin_;
  }

 private:
  std::vector<int> cells_;
  int margin_, unset_;
};

// The correct decisions. A variant replaces one.
struct Plan {
  Split rows, columns;

  [[nodiscard]] int room_for_band(int band) const { return columns.whole * rows.size(band); }
  [[nodiscard]] std::vector<int> band_counts() const { return rows.counts(columns.whole); }
  [[nodiscard]] std::vector<int> tile_counts(int band) const {
    return columns.counts(rows.size(band));
  }
};

template <class Variant>
struct Scatter {
  explicit Scatter(heddle::Setup& /*setup*/) {}

  // The ranks form `across` columns and as many full rows as they can. Any others only look on.
  void scatter(heddle::Mpi& memory, int width, int height, int across) const {
    const auto ranks = static_cast<int>(memory.actors());
    across = std::clamp(across, 1, ranks);
    const Variant plan{{{height, ranks / across}, {width, across}}};
    if (height % plan.rows.parts != 0 || width % across != 0) memory.mark("uneven");
    // A rank that stopped between two collective calls would leave the others waiting.
    const auto [is_intact, has_its_tile] =
        run(plan, memory.communicator(), static_cast<int>(number(memory.actor())));
    memory.check(is_intact, "no byte outside a buffer is touched");
    memory.check(has_its_tile, "every rank ends with exactly its tile");
  }

 private:
  static void hand_out(Buffer& from, const std::vector<int>& counts, Buffer& into, int own,
                       MPI_Comm group) {
    if (group == MPI_COMM_NULL) return;
    std::vector<int> displs(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), displs.begin(), 0);
    MPI_Scatterv(from.data(), counts.data(), displs.data(), MPI_INT, into.data(),
                 counts[static_cast<std::size_t>(own)], MPI_INT, 0, group);
    MPI_Comm_free(&group);
  }

  // Calls visit(row, column) for each cell of one tile, in order.
  template <class Visit>
  static void for_each_cell(const Plan& plan, int band, int tile, Visit visit) {
    for (int row = 0; row < plan.rows.size(band); ++row) {
      for (int n = 0; n < plan.columns.size(tile); ++n) visit(row, plan.columns.start(tile) + n);
    }
  }

  static std::pair<bool, bool> run(const Variant& plan, MPI_Comm all, int rank) {
    const int band = rank % plan.rows.parts;
    const int tile = rank / plan.rows.parts;
    const bool has_a_part = tile < plan.columns.parts;
    MPI_Comm leaders = MPI_COMM_NULL;
    MPI_Comm team = MPI_COMM_NULL;
    MPI_Comm_split(all, tile == 0 ? 0 : MPI_UNDEFINED, rank, &leaders);
    MPI_Comm_split(all, has_a_part ? band : MPI_UNDEFINED, rank, &team);
    if (!has_a_part) return {true, true};

    const int width = plan.columns.whole;
    const int cells = width * plan.rows.whole;
    Buffer grid{cells, cells, -1};
    Buffer rows{plan.room_for_band(band), cells, -2};
    Buffer tiles{width * plan.rows.size(band), cells, -3};
    Buffer own{plan.rows.size(band) * plan.columns.size(tile), cells, -4};
    if (rank == 0) std::iota(grid.data(), grid.data() + cells, 0);
    hand_out(grid, plan.band_counts(), rows, band, leaders);
    int* next = tiles.data();
    for (int other = 0; tile == 0 && other < plan.columns.parts; ++other) {
      for_each_cell(plan, band, other,
                    [&](int row, int column) { *next++ = rows.data()[row * width + column]; });
    }
    hand_out(tiles, plan.tile_counts(band), own, tile, team);

    bool is_right = true;
    next = own.data();
    for_each_cell(plan, band, tile, [&](int row, int column) {
      is_right &= *next++ == (plan.rows.start(band) + row) * width + column;
    });
    return {rows.is_intact() && own.is_intact(), is_right};
  }
};

inline heddle::Property sometimes_marked(const char* name, const char* mark) {
  return heddle::sometimes(name, [mark](heddle::Evidence& evidence) {
    return std::ranges::count(evidence.marks(), mark, &heddle::Mark::name) > 0;
  });
}

template <class Variant>
heddle::Protocol variant(const std::string& name, const std::string& summary, Expect verdict) {
  using heddle::range;
  return heddle::protocol<Scatter<Variant>>(
             "scatterv/" + name, summary,
             heddle::operation<&Scatter<Variant>::scatter>(
                 "scatter", {range(1, 100), range(1, 100), range(1, 4)}))
      .collective()
      .property(sometimes_marked("split-is-uneven", "uneven"))
      .expect("mpi", verdict);
}

}  // namespace scatterv
