#include "stress/watch/preload/call.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <vector>

#include "stress/watch/preload/datatypes.hpp"
#include "stress/watch/preload/heap.hpp"

namespace heddle::watch {
namespace {

thread_local int depth = 0;

auto& communicators() {
  static auto& ids = *new std::unordered_map<MPI_Comm, std::uint64_t>;
  return ids;
}

// A pointer may have been moved back, so that indices can start at 1. Then the first byte that is
// touched tells the block.
Stretch block_around(const void* buffer, std::int64_t first_byte) {
  if (buffer == nullptr || heddle_heap_find == nullptr) return {0, unknown};
  const auto* start = static_cast<const std::byte*>(buffer);
  Block block;
  heddle_heap_find(start, &block);
  if (first_byte != 0) heddle_heap_find(start + first_byte, &block);
  if (block.start == nullptr) return {0, unknown};
  return {block.start - start, static_cast<std::int64_t>(block.size)};
}

}  // namespace

Call::Call(const char* name, const void* caller) {
  if (depth++ > 0 || !log().is_open()) return;
  lock_ = std::unique_lock{log().mutex};
  spell(shape.name, name);
  shape.site = log().site_of(caller);
  shape.peer = unknown;
}

Call::~Call() {
  --depth;
  if (entry_ == 0) return;
  const std::lock_guard lock{log().mutex};
  log().end(entry_);
}

void Call::begin() {
  if (!is_recorded()) return;
  log().note_overrun(false);
  entry_ = log().begin(shape, tail_);
  lock_.unlock();
}

bool Call::on(MPI_Comm communicator, int root) {
  if (!is_recorded() || communicator == MPI_COMM_NULL) return false;
  const auto known = communicators().find(communicator);
  int is_between_groups = 0;
  if (known == communicators().end()) PMPI_Comm_test_inter(communicator, &is_between_groups);
  PMPI_Comm_size(communicator, &shape.members);
  if (is_between_groups != 0) return false;
  PMPI_Comm_rank(communicator, &shape.member);
  shape.communicator = known == communicators().end() ? 0 : known->second;
  shape.peer = root;
  return true;
}

bool Call::describe_side(Side& side, Side::Form form, const Data& data, std::int64_t first_item) {
  if (data.buffer == MPI_IN_PLACE || data.type == MPI_DATATYPE_NULL || data.type == MPI_Datatype{})
    return false;
  const Datatype& type = describe(data.type);
  spell(side.names, data.names);
  side.form = form;
  side.datatype = type.id;
  side.block = block_around(data.buffer, first_item * type.extent + type.hull.start);
  return true;
}

void Call::add(Side& side, Side::Form form, const Data& data, int count) {
  if (describe_side(side, form, data, 0)) side.count = count;
}

void Call::add(Side& side, const Data& data, const int* counts, const int* displacements) {
  if (counts == nullptr || displacements == nullptr) return;
  const auto peers = static_cast<std::size_t>(shape.members);
  int first = std::numeric_limits<int>::max();
  for (std::size_t peer = 0; peer < peers; ++peer) {
    if (counts[peer] > 0) first = std::min(first, displacements[peer]);
  }
  if (!describe_side(side, Side::varying, data,
                     first == std::numeric_limits<int>::max() ? 0 : first))
    return;
  tail_.append(bytes_of(counts, peers)).append(bytes_of(displacements, peers));
}

bool is_inside_call() { return depth > 0; }

std::uint64_t next_id(std::uint64_t family) {
  static auto& counts = *new std::unordered_map<std::uint64_t, std::uint64_t>;
  return hash_of(bytes_of(&++counts[family]), family) | 1U;
}

void name_world() {
  communicators()[MPI_COMM_WORLD] = 1;
  name_child(2, MPI_COMM_SELF);
}

void name_child(std::uint64_t parent, MPI_Comm child) {
  if (child == MPI_COMM_NULL) return;
  const std::lock_guard lock{log().mutex};
  forget_communicator(child);
  if (parent == 0) return;
  int size = 0;
  MPI_Group own = MPI_GROUP_NULL;
  MPI_Group world = MPI_GROUP_NULL;
  PMPI_Comm_size(child, &size);
  PMPI_Comm_group(child, &own);
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  std::vector<int> members(static_cast<std::size_t>(size));
  std::vector<int> ranks(members.size());
  std::iota(members.begin(), members.end(), 0);
  PMPI_Group_translate_ranks(own, size, members.data(), world, ranks.data());
  PMPI_Group_free(&own);
  PMPI_Group_free(&world);
  communicators()[child] = next_id(hash_of(bytes_of(ranks.data(), ranks.size()), parent));
}

void forget_communicator(MPI_Comm communicator) {
  const std::lock_guard lock{log().mutex};
  communicators().erase(communicator);
}

}  // namespace heddle::watch
