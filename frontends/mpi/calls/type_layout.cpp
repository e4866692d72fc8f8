#include "frontends/mpi/calls/type_layout.hpp"

#include <algorithm>

#include "frontends/mpi/calls/intercepted.hpp"

namespace heddle::mpi::calls {
namespace {

constexpr std::size_t most_stretches = 65536;

struct Counts {
  explicit Counts(MPI_Datatype type) {
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  }

  int integers = 0, addresses = 0, types = 0, combiner = 0;
};

struct Part {
  explicit Part(MPI_Datatype type) : covers{covers_of(type)} {
    MPI_Count lower = 0;
    PMPI_Type_get_extent_x(type, &lower, &extent);
    PMPI_Type_size_x(type, &size);
  }

  std::vector<Stretch> covers;
  MPI_Count extent = 0;
  MPI_Count size = 0;
};

class Covers {
 public:
  // So many items of the part, one after another.
  void add(const Part& part, std::int64_t start, std::int64_t count) {
    if (count <= 0 || part.size == 0) return;
    is_known_ = is_known_ && !part.covers.empty();
    if (part.covers.size() == 1 && part.covers.front().size == part.extent)
      return add({start + part.covers.front().start, count * part.extent});
    for (std::int64_t item = 0; item < count && is_known_; ++item) {
      for (const Stretch one : part.covers) add({start + item * part.extent + one.start, one.size});
    }
  }

  // `integers` are the number of dimensions, their sizes, the subsizes, the starts and the order.
  void add_subarray(const Part& part, const std::vector<int>& integers, std::size_t done = 0,
                    std::int64_t index = 0) {
    const auto all = static_cast<std::size_t>(integers.front());
    const auto n = 1 + (integers.back() == MPI_ORDER_C ? done : all - 1 - done);
    const std::int64_t first = index * integers[n] + integers[n + 2 * all];
    if (done + 1 == all) return add(part, first * part.extent, integers[n + all]);
    for (int step = 0; step < integers[n + all] && is_known_; ++step)
      add_subarray(part, integers, done + 1, first + step);
  }

  std::vector<Stretch> joined() {
    std::vector<Stretch> pieces;
    if (is_known_) pieces.swap(stretches_);
    stretches_.clear();
    std::ranges::sort(pieces, {}, &Stretch::start);
    for (const Stretch one : pieces) add(one);
    return stretches_;
  }

 private:
  void add(Stretch next) {
    Stretch* last = stretches_.empty() ? nullptr : &stretches_.back();
    if (last != nullptr && next.start >= last->start && next.start <= last->end()) {
      last->size = std::max(last->size, next.end() - last->start);
    } else if (stretches_.size() < most_stretches) {
      stretches_.push_back(next);
    } else {
      is_known_ = false;
    }
  }

  std::vector<Stretch> stretches_;
  bool is_known_ = true;
};

// One with a hole is a pair for MPI_MINLOC, which ends with an int.
std::vector<Stretch> covers_of_predefined(MPI_Datatype type) {
  constexpr std::int64_t index = sizeof(int);
  MPI_Count size = 0, start = 0, span = 0;
  PMPI_Type_size_x(type, &size);
  PMPI_Type_get_true_extent_x(type, &start, &span);
  if (size == span) return {{start, span}};
  return {{start, size - index}, {start + span - index, index}};
}

}  // namespace

Contents::Contents(MPI_Datatype type) {
  const Counts counts{type};
  combiner = counts.combiner;
  if (counts.types == 0) return;
  integers.resize(static_cast<std::size_t>(counts.integers));
  addresses.resize(static_cast<std::size_t>(counts.addresses));
  parts.resize(static_cast<std::size_t>(counts.types));
  PMPI_Type_get_contents(type, counts.integers, counts.addresses, counts.types, integers.data(),
                         addresses.data(), parts.data());
}

Contents::~Contents() {
  for (MPI_Datatype& part : parts) {
    if (Counts{part}.types > 0) HEDDLE_LIBRARY(Type_free)(&part);
  }
}

std::vector<Stretch> covers_of(MPI_Datatype type) {
  const Contents contents{type};
  const auto& [combiner, integers, addresses, parts] = contents;
  if (parts.empty()) return covers_of_predefined(type);
  const Part part{parts.front()};
  if (combiner == MPI_COMBINER_DUP || combiner == MPI_COMBINER_RESIZED) return part.covers;
  Covers covers;
  if (combiner == MPI_COMBINER_CONTIGUOUS) covers.add(part, 0, integers[0]);
  if (combiner == MPI_COMBINER_SUBARRAY) covers.add_subarray(part, integers);
  const auto blocks = static_cast<std::size_t>(integers[0]);
  for (std::size_t n = 0; n < blocks; ++n) {
    const auto nth = static_cast<std::int64_t>(n);
    switch (combiner) {
      case MPI_COMBINER_VECTOR:
        covers.add(part, nth * integers[2] * part.extent, integers[1]);
        break;
      case MPI_COMBINER_HVECTOR: covers.add(part, nth * addresses[0], integers[1]); break;
      case MPI_COMBINER_INDEXED:
        covers.add(part, integers[1 + blocks + n] * part.extent, integers[1 + n]);
        break;
      case MPI_COMBINER_HINDEXED: covers.add(part, addresses[n], integers[1 + n]); break;
      case MPI_COMBINER_INDEXED_BLOCK:
        covers.add(part, integers[2 + n] * part.extent, integers[1]);
        break;
      case MPI_COMBINER_HINDEXED_BLOCK: covers.add(part, addresses[n], integers[1]); break;
      case MPI_COMBINER_STRUCT: covers.add(Part{parts[n]}, addresses[n], integers[1 + n]); break;
      default: return covers.joined();
    }
  }
  return covers.joined();
}

}  // namespace heddle::mpi::calls
