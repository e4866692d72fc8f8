#include "frontends/mpi/calls/datatypes.hpp"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "frontends/mpi/calls/intercepted.hpp"

namespace heddle::mpi::calls {
namespace {

using record::Run;

template <std::size_t size>
void spell(std::array<char, size>& into, std::string_view text) {
  text.copy(into.data(), size - 1);
}

constexpr std::size_t most_runs = 1024;
constexpr std::size_t most_stretches = 65536;
constexpr std::int64_t widest_mapped = std::int64_t{16} << 20U;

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

struct Envelope {
  explicit Envelope(MPI_Datatype type) {
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
  }

  int integers = 0, addresses = 0, types = 0, combiner = 0;
};

// Every constructor but that of a struct only repeats one older type.
Signature signature_of(MPI_Datatype type) {
  const Envelope envelope{type};
  if (envelope.combiner == MPI_COMBINER_NAMED) return {runs_of_predefined(type)};
  std::vector<int> integers(static_cast<std::size_t>(envelope.integers));
  std::vector<MPI_Aint> addresses(static_cast<std::size_t>(envelope.addresses));
  std::vector<MPI_Datatype> parts(static_cast<std::size_t>(envelope.types));
  if (parts.empty()) {
    Run run{{}, size_of(type), 1};
    spell(run.name, envelope.combiner == MPI_COMBINER_F90_REAL      ? "MPI_REAL"
                    : envelope.combiner == MPI_COMBINER_F90_COMPLEX ? "MPI_COMPLEX"
                                                                    : "MPI_INTEGER");
    return {{run}};
  }
  PMPI_Type_get_contents(type, envelope.integers, envelope.addresses, envelope.types,
                         integers.data(), addresses.data(), parts.data());
  Signature signature;
  for (std::size_t n = 0; n < parts.size(); ++n) {
    if (envelope.combiner == MPI_COMBINER_STRUCT) {
      signature.append(signature_of(parts[n]), integers[n + 1]);
    } else {
      signature = signature_of(parts[n]);
      signature.repeats *= size_of(type) / std::max<std::int64_t>(size_of(parts[n]), 1);
    }
    if (Envelope{parts[n]}.types > 0) HEDDLE_LIBRARY(Type_free)(&parts[n]);
  }
  const bool is_strided = envelope.combiner == MPI_COMBINER_HVECTOR && integers[0] > 2;
  if (!addresses.empty() && !is_strided && envelope.combiner != MPI_COMBINER_RESIZED)
    signature.has_addresses = true;
  return signature;
}

// MPI itself shows which bytes a type covers, by unpacking ones over zeros.
std::vector<Stretch> stretches_of(MPI_Datatype type, const record::Datatype& described) {
  const auto [start, span] = described.hull;
  if (described.size == span && Envelope{type}.types == 0) return {{start, span}};
  if (std::max(span, described.size) > widest_mapped) return {};
  const std::vector<char> ones(static_cast<std::size_t>(described.size), 1);
  std::vector<char> covered(static_cast<std::size_t>(span));
  int position = 0;
  PMPI_Unpack(ones.data(), static_cast<int>(ones.size()), &position, covered.data() - start, 1,
              type, MPI_COMM_SELF);
  std::vector<Stretch> stretches;
  for (auto at = std::ranges::find(covered, 1); at != covered.end();) {
    if (stretches.size() == most_stretches) return {};
    const auto end = std::find(at, covered.end(), 0);
    stretches.push_back({start + (at - covered.begin()), end - at});
    at = std::find(end, covered.end(), 1);
  }
  return stretches;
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
  described.is_predefined = Envelope{type}.types == 0;
  if (described.record.size > 0) described.covers = stretches_of(type, described.record);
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
