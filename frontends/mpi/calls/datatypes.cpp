#include "frontends/mpi/calls/datatypes.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "frontends/mpi/calls/intercepted.hpp"
#include "frontends/mpi/calls/type_layout.hpp"

namespace heddle::mpi::calls {
namespace {

using record::Run;

template <std::size_t size>
void spell(std::array<char, size>& into, std::string_view text) {
  text.copy(into.data(), size - 1);
}

constexpr std::size_t most_runs = 1024;

struct Signature {
  std::vector<Run> runs;
  std::int64_t repeats = 1;
  bool has_addresses = false;
  bool is_known = true;

  void append(const Signature& part, std::int64_t times) {
    has_addresses = has_addresses || part.has_addresses;
    is_known = is_known && part.is_known;
    times *= part.repeats;
    const bool is_plain = part.runs.size() == 1;
    for (std::int64_t n = 0; n < (is_plain ? std::min<std::int64_t>(times, 1) : times) &&
                             is_known && !part.runs.empty();
         ++n) {
      for (Run run : part.runs) {
        if (is_plain) run.count *= times;
        if (!runs.empty() && runs.back().name == run.name && runs.back().size == run.size) {
          runs.back().count += run.count;
        } else {
          runs.push_back(run);
        }
      }
      is_known = runs.size() <= most_runs;
    }
  }
};

std::int64_t size_of(MPI_Datatype type) {
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  return size;
}

Run run_of(MPI_Datatype type, std::int64_t count) {
  std::array<char, MPI_MAX_OBJECT_NAME> name{};
  int length = 0;
  PMPI_Type_get_name(type, name.data(), &length);
  Run run{{}, size_of(type), count};
  spell(run.name, name.data());
  return run;
}

// The types of MPI_MINLOC count as their two members.
std::vector<Run> runs_of_predefined(MPI_Datatype type) {
  const std::array<std::array<MPI_Datatype, 3>, 9> pairs{{
      {MPI_2INT, MPI_INT, MPI_INT},
      {MPI_FLOAT_INT, MPI_FLOAT, MPI_INT},
      {MPI_DOUBLE_INT, MPI_DOUBLE, MPI_INT},
      {MPI_LONG_INT, MPI_LONG, MPI_INT},
      {MPI_SHORT_INT, MPI_SHORT, MPI_INT},
      {MPI_LONG_DOUBLE_INT, MPI_LONG_DOUBLE, MPI_INT},
      {MPI_2INTEGER, MPI_INTEGER, MPI_INTEGER},
      {MPI_2REAL, MPI_REAL, MPI_REAL},
      {MPI_2DOUBLE_PRECISION, MPI_DOUBLE_PRECISION, MPI_DOUBLE_PRECISION},
  }};
  for (const auto& [pair, first, second] : pairs) {
    if (type == pair) return {run_of(first, 1), run_of(second, 1)};
  }
  return size_of(type) == 0 ? std::vector<Run>{} : std::vector{run_of(type, 1)};
}

// Every constructor but that of a struct only repeats one older type.
Signature signature_of(MPI_Datatype type) {
  const Contents contents{type};
  const auto& [combiner, integers, addresses, parts] = contents;
  if (combiner == MPI_COMBINER_NAMED) return {runs_of_predefined(type)};
  if (parts.empty()) {
    Run run{{}, size_of(type), 1};
    spell(run.name, combiner == MPI_COMBINER_F90_REAL      ? "MPI_REAL"
                    : combiner == MPI_COMBINER_F90_COMPLEX ? "MPI_COMPLEX"
                                                           : "MPI_INTEGER");
    return {{run}};
  }
  Signature signature;
  for (std::size_t n = 0; n < parts.size(); ++n) {
    if (combiner == MPI_COMBINER_STRUCT) {
      signature.append(signature_of(parts[n]), integers[n + 1]);
    } else {
      signature = signature_of(parts[n]);
      signature.repeats *= size_of(type) / std::max<std::int64_t>(size_of(parts[n]), 1);
    }
  }
  const bool is_strided = combiner == MPI_COMBINER_HVECTOR && integers[0] > 2;
  if (!addresses.empty() && !is_strided && combiner != MPI_COMBINER_RESIZED)
    signature.has_addresses = true;
  return signature;
}

auto& described_types() {
  static auto& types = *new std::unordered_map<MPI_Datatype, std::shared_ptr<const DescribedType>>;
  return types;
}

}  // namespace

const std::shared_ptr<const DescribedType>& describe(MPI_Datatype type) {
  auto& known = described_types()[type];
  if (known) return known;
  MPI_Count lower = 0, extent = 0, start = 0, span = 0;
  PMPI_Type_get_extent_x(type, &lower, &extent);
  PMPI_Type_get_true_extent_x(type, &start, &span);
  Signature signature = signature_of(type);
  if (!signature.is_known) signature.runs.clear();
  DescribedType described{{0,
                           size_of(type),
                           extent,
                           {start, span},
                           signature.repeats,
                           static_cast<std::uint32_t>(signature.runs.size()),
                           signature.has_addresses ? 1U : 0U}};
  described.is_predefined = Contents{type}.parts.empty();
  if (described.record.size > 0) described.covers = covers_of(type);
  described.tail = bytes_of(signature.runs.data(), signature.runs.size());
  described.tail += bytes_of(described.covers.data(), described.covers.size());
  described.record.id = hash_of(bytes_of(&described.record), hash_of(described.tail));
  return known = std::make_shared<const DescribedType>(std::move(described));
}

void forget(MPI_Datatype type) { described_types().erase(type); }

HEDDLE_WRAP(Type_free)(MPI_Datatype* type) {
  if (const std::lock_guard lock{recorder().mutex}; type != nullptr) forget(*type);
  return HEDDLE_CALL(Type_free, other).pass_on(type);
}

}  // namespace heddle::mpi::calls
