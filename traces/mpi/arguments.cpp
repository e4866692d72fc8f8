#include "traces/mpi/arguments.hpp"

#include <fmt/format.h>

#include <sstream>

namespace heddle::mpi {
namespace {

class Fields {
 public:
  explicit Fields(ValuePool& pool) : pool_{pool} {}

  Fields& add(std::string_view name, Value value) {
    fields_.emplace_back(pool_.text(name), value);
    return *this;
  }
  Fields& add(std::string_view name, std::int64_t number) {
    return add(name, pool_.integer(number));
  }
  Fields& add(std::string_view name, std::string_view text) { return add(name, pool_.text(text)); }
  Value value() { return pool_.object(std::move(fields_)); }

 private:
  ValuePool& pool_;
  std::vector<std::pair<Value, Value>> fields_;
};

// Takes `count` of them off the front.
template <class T>
std::vector<T> take(journal::Bytes& bytes, std::size_t count) {
  std::vector<T> items(std::min(count, bytes.size() / sizeof(T)));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(T));
  bytes = bytes.subspan(items.size() * sizeof(T));
  return items;
}

class Speller {
 public:
  Speller(const Job& job, std::int32_t rank, ValuePool& pool)
      : job_{job}, journal_{job.journals.at(rank)}, pool_{pool} {}

  Value call(const Call& call, std::optional<Meeting> meeting) {
    const Shape& shape = call.shape;
    Fields fields{pool_};
    fields.add("at", place_of(shape.site)).add("text", summary_of(shape));
    if (shape.site.is_fortran != 0) fields.add("fortran", Value::of(true));
    if (shape.members > 0) fields.add("member", shape.member).add("members", shape.members);
    if (shape.members > 0 && shape.peer != unknown) fields.add("root", shape.peer);
    if (meeting) fields.add("meeting", meeting->number).add("skipped_by", meeting->skipped_by);
    if (shape.reduction.front() != '\0') fields.add("op", shape.reduction.data());
    auto tail = call.tail;
    if (shape.send.form != Side::absent) fields.add("send", side(shape.send, shape.members, tail));
    if (shape.receive.form != Side::absent)
      fields.add("receive", side(shape.receive, shape.members, tail));
    if (const auto found = job_.exposures.find({shape.window, shape.peer});
        found != job_.exposures.end()) {
      fields.add("target", target(shape, found->second));
    }
    if (const auto& seen = call.damage ? call.damage : call.late_damage) {
      fields.add("overrun", Fields{pool_}
                                .add("size", seen->size)
                                .add("bytes", seen->bytes)
                                .add("allocated", place_of(seen->allocated))
                                .add("before", Value::of(call.damage.has_value()))
                                .value());
    }
    return fields.value();
  }

 private:
  static std::string summary_of(const Shape& shape) {
    if (shape.members == 0) return shape.peer == unknown ? "" : fmt::format("rank {}", shape.peer);
    const auto root = shape.peer == unknown ? "" : fmt::format("root {} of ", shape.peer);
    return fmt::format("{}{} rank{}", root, shape.members, shape.members == 1 ? "" : "s");
  }

  [[nodiscard]] std::string place_of(Site site) const {
    const auto module = journal_.modules.find(site.module);
    return module == journal_.modules.end() ? "" : job_.sites.at(module->second).at(site.offset);
  }

  Value pair(std::int64_t first, std::int64_t second) {
    return pool_.array(std::array{first, second});
  }

  Value datatype(const journal::Entry& entry) {
    const auto type = entry.as<Datatype>();
    auto tail = entry.tail<Datatype>();
    std::vector<Value> runs;
    for (const Run& run : take<Run>(tail, type.runs)) {
      runs.push_back(pool_.array(std::array{pool_.text(run.name.data()), pool_.integer(run.size),
                                            pool_.integer(run.count)}));
    }
    std::vector<Value> stretches;
    for (const auto [start, size] : take<Stretch>(tail, tail.size()))
      stretches.push_back(pair(start, size));
    Fields fields{pool_};
    fields.add("size", type.size)
        .add("extent", type.extent)
        .add("hull", pair(type.hull.start, type.hull.size));
    fields.add("runs", pool_.array(runs))
        .add("repeats", type.repeats)
        .add("covers", pool_.array(stretches));
    return fields.add("addresses", Value::of(type.has_addresses != 0)).value();
  }

  Value side(const Side& side, std::int32_t members, journal::Bytes& tail) {
    std::vector<Value> names;
    std::istringstream words{side.names.data()};
    for (std::string word; words >> word;) names.push_back(pool_.text(word));
    Fields fields{pool_};
    fields.add("names", pool_.array(names))
        .add("type", datatype(journal_.datatypes.at(side.datatype)));
    if (side.block.size != unknown) fields.add("block", pair(side.block.start, side.block.size));
    if (side.form != Side::varying)
      return fields.add(side.form == Side::one ? "count" : "each", side.count).value();
    for (const char* name : {"counts", "displs"}) {
      const auto numbers = take<int>(tail, static_cast<std::size_t>(members));
      fields.add(name, pool_.array(std::vector<std::int64_t>(numbers.begin(), numbers.end())));
    }
    return fields.value();
  }

  // Of a dynamic window, only the regions nearest to the access.
  Value target(const Shape& shape, const Exposure& exposure) {
    Fields fields{pool_};
    fields.add("rank", exposure.rank).add("disp", shape.displacement).add("unit", exposure.unit);
    if (exposure.size != unknown) return fields.add("size", exposure.size).value();
    const auto& regions = exposure.regions;
    const auto type = journal_.datatypes.find(shape.receive.datatype);
    const auto lead = type == journal_.datatypes.end() ? 0 : type->second.as<Datatype>().hull.start;
    const auto after = regions.upper_bound(static_cast<std::int64_t>(
        static_cast<std::uint64_t>(shape.displacement) + static_cast<std::uint64_t>(lead)));
    std::vector<Value> nearest;
    if (after != regions.begin())
      nearest.push_back(
          pair(std::prev(after)->first, std::prev(after)->second - std::prev(after)->first));
    if (after != regions.end()) nearest.push_back(pair(after->first, after->second - after->first));
    return fields.add("regions", pool_.array(nearest)).value();
  }

  const Job& job_;
  const RankJournal& journal_;
  ValuePool& pool_;
};

}  // namespace

Value argument_of(const Job& job, std::int32_t rank, const Call& call,
                  std::optional<Meeting> meeting, ValuePool& pool) {
  return Speller{job, rank, pool}.call(call, meeting);
}

}  // namespace heddle::mpi
