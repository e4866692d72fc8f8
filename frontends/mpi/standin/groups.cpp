// Groups, and Cartesian topologies.
#include <algorithm>
#include <numeric>

#include "frontends/mpi/standin/functions.hpp"

namespace heddle::mpi::standin {
namespace {

using Numbers = std::vector<int>;

int index_of(const Numbers& ranks, int rank) {
  const auto found = std::ranges::find(ranks, rank);
  return found == ranks.end() ? MPI_UNDEFINED : static_cast<int>(found - ranks.begin());
}

Numbers those_of(Numbers ranks, const Numbers& others, bool are_among_them) {
  std::erase_if(
      ranks, [&](int rank) { return (index_of(others, rank) != MPI_UNDEFINED) != are_among_them; });
  return ranks;
}

Numbers chosen_from(MPI_Group group, int count, const int* members) {
  const Communicator all{group_of(group)};
  Numbers ranks;
  for (const int member : std::span{members, static_cast<std::size_t>(std::max(count, 0))}) {
    require_member(all, member, "a rank");
    ranks.push_back(all.ranks[static_cast<std::size_t>(member)]);
  }
  return ranks;
}

Numbers spelled_out(int count, const int (*ranges)[3]) {
  Numbers members;
  for (int n = 0; n < count; ++n) {
    const auto [first, last, stride] = ranges[n];
    if (stride == 0) simulation().refuse("a stride is 0");
    for (int member = first; stride > 0 ? member <= last : member >= last; member += stride)
      members.push_back(member);
  }
  return members;
}

int give(MPI_Group* made, Numbers ranks) {
  *made = add_group(std::move(ranks));
  return MPI_SUCCESS;
}

struct Grid {
  explicit Grid(MPI_Comm comm) {
    const OwnCommunicator& own = communicator_of(comm);
    if (!own.shared->dimensions) simulation().refuse("the communicator is not Cartesian");
    sizes = *own.shared->dimensions;
    periods = own.shared->periods;
    member = own.member;
  }

  [[nodiscard]] Numbers coordinates_of(int rank) const {
    Numbers coordinates(sizes.size());
    for (auto n = sizes.size(); n-- > 0; rank /= sizes[n]) coordinates[n] = rank % sizes[n];
    return coordinates;
  }
  [[nodiscard]] int rank_at(const int* coordinates) const {
    int rank = 0;
    for (std::size_t n = 0; n < sizes.size(); ++n) {
      const int wrapped = (coordinates[n] % sizes[n] + sizes[n]) % sizes[n];
      if (wrapped != coordinates[n] && periods[n] == 0) return MPI_PROC_NULL;
      rank = rank * sizes[n] + wrapped;
    }
    return rank;
  }

  Numbers sizes;
  Numbers periods;
  int member;
};

int make_cartesian(MPI_Comm* made, MPI_Comm handle, Numbers sizes, Numbers periods) {
  *made = handle;
  if (handle == MPI_COMM_NULL) return MPI_SUCCESS;
  communicator_of(handle).shared->dimensions = std::move(sizes);
  communicator_of(handle).shared->periods = std::move(periods);
  return MPI_SUCCESS;
}

void copy_out(const Numbers& numbers, int room, int* into) {
  std::copy_n(numbers.begin(), std::min<std::ptrdiff_t>(std::ssize(numbers), room), into);
}

}  // namespace

MPI_Group add_group(std::vector<int> ranks) {
  if (ranks.empty()) return MPI_GROUP_EMPTY;
  return self().state.groups.add(std::move(ranks),
                                 [](std::size_t n) { return simulation().library.group(n); });
}

HEDDLE_STANDS_IN(Group_size)(MPI_Group group, int* size)->int {
  *size = static_cast<int>(group_of(group).size());
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Group_rank)(MPI_Group group, int* rank)->int {
  *rank = index_of(group_of(group), self().number);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Group_translate_ranks)
(MPI_Group from, int count, const int* members, MPI_Group to, int* translated)->int {
  for (int n = 0; n < count; ++n) {
    translated[n] = members[n] == MPI_PROC_NULL
                        ? MPI_PROC_NULL
                        : index_of(group_of(to), chosen_from(from, 1, members + n).front());
  }
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Group_compare)(MPI_Group first, MPI_Group second, int* result)->int {
  const auto a = group_of(first);
  const auto b = group_of(second);
  *result = a == b ? MPI_IDENT : std::ranges::is_permutation(a, b) ? MPI_SIMILAR : MPI_UNEQUAL;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Group_incl)(MPI_Group group, int count, const int* members, MPI_Group* made)->int {
  return give(made, chosen_from(group, count, members));
}

HEDDLE_STANDS_IN(Group_excl)(MPI_Group group, int count, const int* members, MPI_Group* made)->int {
  return give(made, those_of(group_of(group), chosen_from(group, count, members), false));
}

HEDDLE_STANDS_IN(Group_range_incl)
(MPI_Group group, int count, int (*ranges)[3], MPI_Group* made)->int {
  const auto members = spelled_out(count, ranges);
  return own_Group_incl(group, static_cast<int>(members.size()), members.data(), made);
}

HEDDLE_STANDS_IN(Group_range_excl)
(MPI_Group group, int count, int (*ranges)[3], MPI_Group* made)->int {
  const auto members = spelled_out(count, ranges);
  return own_Group_excl(group, static_cast<int>(members.size()), members.data(), made);
}

HEDDLE_STANDS_IN(Group_union)(MPI_Group first, MPI_Group second, MPI_Group* made)->int {
  auto ranks = group_of(first);
  std::ranges::copy(those_of(group_of(second), ranks, false), std::back_inserter(ranks));
  return give(made, std::move(ranks));
}

HEDDLE_STANDS_IN(Group_intersection)(MPI_Group first, MPI_Group second, MPI_Group* made)->int {
  return give(made, those_of(group_of(first), group_of(second), true));
}

HEDDLE_STANDS_IN(Group_difference)(MPI_Group first, MPI_Group second, MPI_Group* made)->int {
  return give(made, those_of(group_of(first), group_of(second), false));
}

HEDDLE_STANDS_IN(Group_free)(MPI_Group* group)->int {
  group_of(*group);
  self().state.groups.remove(std::exchange(*group, MPI_GROUP_NULL));
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cart_create)
(MPI_Comm comm, int count, const int* sizes, const int* periods, int /*reorder*/, MPI_Comm* made)
    ->int {
  const OwnCommunicator& own = communicator_of(comm);
  const auto ranks = std::accumulate(sizes, sizes + count, std::int64_t{1}, std::multiplies{});
  if (ranks > own.shared->size() ||
      std::any_of(sizes, sizes + count, [](int size) { return size < 1; }))
    simulation().refuse("the grid does not fit the communicator");
  return make_cartesian(made, split(comm, own.member < ranks ? 0 : MPI_UNDEFINED, 0),
                        {sizes, sizes + count}, {periods, periods + count});
}

HEDDLE_STANDS_IN(Cart_sub)(MPI_Comm comm, const int* kept, MPI_Comm* made)->int {
  const Grid grid{comm};
  auto coordinates = grid.coordinates_of(grid.member);
  Numbers sizes;
  Numbers periods;
  for (std::size_t n = 0; n < coordinates.size(); ++n) {
    if (kept[n] == 0) continue;
    coordinates[n] = 0;
    sizes.push_back(grid.sizes[n]);
    periods.push_back(grid.periods[n]);
  }
  return make_cartesian(made, split(comm, grid.rank_at(coordinates.data()), 0), sizes, periods);
}

HEDDLE_STANDS_IN(Topo_test)(MPI_Comm comm, int* kind)->int {
  *kind = communicator_of(comm).shared->dimensions ? MPI_CART : MPI_UNDEFINED;
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cartdim_get)(MPI_Comm comm, int* count)->int {
  *count = static_cast<int>(Grid{comm}.sizes.size());
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cart_get)
(MPI_Comm comm, int room, int* sizes, int* periods, int* coordinates)->int {
  const Grid grid{comm};
  copy_out(grid.sizes, room, sizes);
  copy_out(grid.periods, room, periods);
  copy_out(grid.coordinates_of(grid.member), room, coordinates);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cart_coords)(MPI_Comm comm, int rank, int room, int* coordinates)->int {
  require_member(*communicator_of(comm).shared, rank, "rank");
  copy_out(Grid{comm}.coordinates_of(rank), room, coordinates);
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cart_rank)(MPI_Comm comm, const int* coordinates, int* rank)->int {
  *rank = Grid{comm}.rank_at(coordinates);
  if (*rank == MPI_PROC_NULL) simulation().refuse("the coordinates are outside the grid");
  return MPI_SUCCESS;
}

HEDDLE_STANDS_IN(Cart_shift)(MPI_Comm comm, int direction, int by, int* source, int* dest)->int {
  const Grid grid{comm};
  if (direction < 0 || direction >= std::ssize(grid.sizes))
    simulation().refuse("the grid has no such direction");
  for (const auto& [step, rank] : {std::pair{-by, source}, {by, dest}}) {
    auto coordinates = grid.coordinates_of(grid.member);
    coordinates[static_cast<std::size_t>(direction)] += step;
    *rank = grid.rank_at(coordinates.data());
  }
  return MPI_SUCCESS;
}

}  // namespace heddle::mpi::standin
