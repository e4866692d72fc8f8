#include "stress/probe/probe.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/error.hpp"
#include "runtime/nic.hpp"
#include "runtime/registry.hpp"
#include "stress/probe/snapshot.hpp"

namespace heddle::probe {
namespace {

constexpr auto shapes = std::to_array<Shape>({{8, 0},
                                              {16, 0},
                                              {16, 56},
                                              {32, 4},
                                              {64, 0},
                                              {64, 32},
                                              {128, 0},
                                              {256, 8},
                                              {1024, 0},
                                              {4096, 0}});
constexpr std::uint32_t most_words = Remote::max_transfer / sizeof(Word);
constexpr std::uint32_t accesses_of_a_round = 128;
constexpr std::uint32_t writes_between_looks = 256;
constexpr Word one_of_the_cpu = Word{1} << 32U;  // The NIC counts in the lower half.

// A line is seen to tear only between two stores, unless one store fills two of its words.
// Elsewhere than on x86-64, libatomic may make such a store under a lock that the NIC ignores.
#ifdef __x86_64__
constexpr std::uint32_t words_of_a_store = 2;
#else
constexpr std::uint32_t words_of_a_store = 1;
#endif
using Stored = std::array<Word, words_of_a_store>;

constexpr std::uint32_t first_store(Shape shape) { return shape.first_word() / words_of_a_store; }
constexpr std::uint32_t period_of(Shape shape) {
  return (shape.first_word() + shape.words() - 1) / words_of_a_store - first_store(shape) + 1;
}

enum Method : std::uint32_t { sweep, read, add_by_cpu, add_by_card };

// In the order in which a reader returns them.
constexpr std::array counts{&Row::reads,      &Row::overlapped, &Row::torn,
                            &Row::torn_words, &Row::torn_lines, &Row::out_of_order};

// Counts the accesses that overlapped a write: the writer went on both between such an access and
// the one before, and between it and the next.
class Overlaps {
 public:
  void add(std::int64_t progress, bool proves_it) {
    const bool has_moved = last_ >= 0 && progress > last_;
    count_ += (is_pending_ && has_moved ? 1U : 0U) + (proves_it ? 1U : 0U);
    is_pending_ = has_moved && !proves_it;
    last_ = progress;
  }
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  std::int64_t last_ = -1;
  bool is_pending_ = false;
  std::uint64_t count_ = 0;
};

template <std::size_t index>
Snapshot read_shape(Remote& memory, Ptr<Word> words) {
  constexpr Shape shape = shapes[index];
  using Bytes = std::array<char, shape.bytes>;
  const Bytes bytes = memory.wait(memory.get(words.as<char>()[shape.offset].as<Bytes>()));
  constexpr std::uint32_t start = shape.first_word() * sizeof(Word);
  return examine(detail::from_bytes<std::array<Word, shape.words()>>(&bytes[start - shape.offset]),
                 start, period_of(shape));
}

constexpr auto readers = []<std::size_t... index>(std::index_sequence<index...>) {
  return std::array{&read_shape<index>...};
}
(std::make_index_sequence<shapes.size()>{});

class Probe {
 public:
  explicit Probe(Setup& setup)
      : words_{setup.array<Word>("words", most_words)},
        counter_{setup.place<Word>("counter")},
        finished_{setup.array<Word>("finished", setup.actors())} {}

  // A NIC that goes the way of the sweep shows little, so some rounds sweep downwards.
  void sweep(Remote& memory, std::size_t index, bool descends) const {
    const auto first = first_store(shapes.at(index));
    const auto period = period_of(shapes.at(index));
    std::uint32_t store = 0;
    const auto store_next = [&] {
      const auto place = descends ? period - 1 - store % period : store % period;
      Stored timestamps;
      timestamps.fill(timestamp(store++));
      memory.cpu().store(words_.as<Stored>()[first + place], timestamps, Order::release);
    };
    while (store < period) store_next();
    until_all_finish(memory, store_next);
  }

  Sequence read(Remote& memory, std::size_t index) const {
    Row row;
    Overlaps overlaps;
    make_accesses(memory, [&] {
      const Snapshot seen = readers.at(index)(memory, words_);
      overlaps.add(seen.newest, seen.is_torn);
      ++row.reads;
      row.torn += seen.is_torn ? 1 : 0;
      row.torn_words += seen.has_torn_word ? 1 : 0;
      row.torn_lines += seen.has_torn_line ? 1 : 0;
      row.out_of_order += seen.is_out_of_order ? 1 : 0;
    });
    row.overlapped = overlaps.count();
    auto result = memory.sequence();
    for (const auto count : counts) result.push_back(static_cast<std::int64_t>(row.*count));
    return result;
  }

  // Returns how often the NIC undid the processor's adds, and how many of its own are missing.
  Word add_by_cpu(Remote& memory) const {
    Word expected = 0;
    Word losses = 0;
    Word found = 0;
    const auto add = [&] {
      found = memory.cpu().fetch_add(counter_, one_of_the_cpu, Order::seq_cst);
      if (found / one_of_the_cpu != expected) ++losses;
      expected = found / one_of_the_cpu + 1;
    };
    until_all_finish(memory, add);
    add();
    return losses + Word{memory.actors() - 1} * accesses_of_a_round - found % one_of_the_cpu;
  }

  // Returns how many of its adds overlapped the processor's.
  Word add_by_card(Remote& memory) const {
    Overlaps overlaps;
    make_accesses(memory, [&] {
      const Word found = memory.wait(memory.fetch_add(counter_, 1));
      overlaps.add(static_cast<std::int64_t>(found / one_of_the_cpu), false);
    });
    return overlaps.count();
  }

 private:
  // The fence is also where an MPI without hardware serves the readers.
  template <class Write>
  void until_all_finish(Remote& memory, Write write) const {
    memory.cpu().fence(Order::seq_cst);
    memory.barrier();
    for (std::uint32_t reader = 1; reader < memory.actors();) {
      for (std::uint32_t n = 0; n < writes_between_looks; ++n) write();
      memory.cpu().fence(Order::seq_cst);
      if (memory.cpu().load(finished_[reader], Order::acquire) != 0) ++reader;
    }
  }

  template <class Access>
  void make_accesses(Remote& memory, Access access) const {
    memory.barrier();
    for (std::uint32_t n = 0; n < accesses_of_a_round; ++n) access();
    memory.flush_all();
    memory.put(finished_[number(memory.actor())], 1);
    memory.flush_all();
  }

  Ptr<Word> words_;
  Ptr<Word> counter_;
  Ptr<Word> finished_;
};

std::vector<Scenario> all_scenarios(std::uint32_t actors) {
  std::vector<Scenario> scenarios;
  const auto add = [&](const Invocation& writer, const Invocation& reader) {
    auto& scripts = scenarios.emplace_back().actors;
    scripts.assign(actors, {reader});
    scripts.front() = {writer};
  };
  for (const std::int64_t descends : {0, 1}) {
    for (std::int64_t index = 0; index < std::ssize(shapes); ++index) {
      add({Method::sweep, 2, {index, descends}}, {Method::read, 1, {index}});
    }
    add({Method::add_by_cpu}, {Method::add_by_card});
  }
  return scenarios;
}

void add_round(Survey& survey, const Trace& trace) {
  for (const Operation& operation : trace.operations) {
    const auto result = static_cast<std::uint64_t>(operation.result.integer());
    if (operation.name == Method::add_by_cpu) survey.lost_adds.seen += result;
    if (operation.name == Method::add_by_card) survey.lost_adds.overlapped += result;
    if (operation.name != Method::read) continue;
    Row& row = survey.rows.at(static_cast<std::size_t>(operation.arg.integer()));
    for (std::size_t i = 0; i < counts.size(); ++i) {
      row.*counts.at(i) += static_cast<std::uint64_t>(operation.result[i].integer());
    }
  }
  // An add that undid another did overlap it.
  survey.lost_adds.overlapped = std::max(survey.lost_adds.overlapped, survey.lost_adds.seen);
}

template <class CanShow>
Rate rate_of(const std::vector<Row>& rows, std::uint64_t Row::*flaw, CanShow can_show) {
  Rate rate;
  for (const Row& row : rows) {
    if (!can_show(row.shape)) continue;
    rate.seen += row.*flaw;
    rate.overlapped += row.overlapped;
  }
  return rate;
}

}  // namespace

const detail::Definition& definition() {
  constexpr Domain shape = range(0, shapes.size() - 1);
  [[maybe_unused]] static const bool is_registered = register_protocol(
      protocol<Probe>("heddle/probe", "", operation<&Probe::sweep>("sweep", {shape, range(0, 1)}),
                      operation<&Probe::read>("read", {shape}),
                      operation<&Probe::add_by_cpu>("add_by_cpu"),
                      operation<&Probe::add_by_card>("add_by_card"))
          .actors(2, 4096)
          .preset("hang-ms", "10000")
          .meant_for("rdma-word", "verbs"));
  return protocol_named("heddle/probe");
}

Rate Survey::torn_words() const {
  return rate_of(rows, &Row::torn_words, [](Shape shape) { return shape.is_aligned(); });
}

Rate Survey::torn_lines() const {
  return rate_of(rows, &Row::torn_lines,
                 [](Shape shape) { return shape.is_aligned() && shape.words() > shape.lines(); });
}

Rate Survey::out_of_order() const {
  return rate_of(rows, &Row::out_of_order,
                 [](Shape shape) { return shape.is_aligned() && shape.lines() > 1; });
}

Rate Survey::unaligned_torn_words() const {
  return rate_of(rows, &Row::torn_words, [](Shape shape) { return !shape.is_aligned(); });
}

std::string Survey::shortfall() const {
  if (!trouble.empty()) return trouble;
  const std::array rates{torn_words(), torn_lines(), out_of_order(), lost_adds};
  if (!std::ranges::all_of(rates, &Rate::is_settled)) {
    return "Too few accesses overlapped a write. Give each rank a core, or more time (--time).";
  }
  // No NIC reads 4 KiB at once, so this is the probe's own canary.
  if (std::ranges::any_of(rows, [](const Row& row) { return row.torn > 0; })) return "";
  return "Not even a long READ was torn, so READs may only have taken turns with the writes, as "
         "when software serves them.";
}

std::vector<std::string> Survey::machines(bool contradicted) const {
  std::vector<std::string> names;
  for (const NicKind& kind : nic_kinds) {
    const bool forbids_it = torn_words().seen > 0 ||
                            (torn_lines().seen > 0 && kind.granule >= detail::line_size) ||
                            (out_of_order().seen > 0 && kind.ascends);
    if (forbids_it == contradicted) names.emplace_back(kind.name);
  }
  return names;
}

Survey survey(Runner& backend, std::uint32_t actors, Seconds time, std::uint64_t seed,
              StopToken stop) {
  Survey found;
  for (const Shape shape : shapes) found.rows.push_back({shape});
  std::size_t rounds = 0;
  const auto sink = [&](const Trace& trace) {
    found.origin = trace.origin;
    if (!trace.faults.empty()) {
      found.trouble = "The probe broke off: " + trace.faults.back().message + '.';
      return Flow::stop;
    }
    add_round(found, trace);
    ++rounds;
    return Flow::go_on;
  };
  const auto scenarios = all_scenarios(actors);
  const Deadline deadline{time, stop};
  while (backend.run({scenarios, 1, seed, deadline.extended(backend.time_lost())}, sink)) continue;
  if (!found.origin && stop.requested()) throw Interrupted{};
  if (!found.origin) throw Error{"the probe's time ran out before it began (--time)"};
  if (found.trouble.empty() && rounds < scenarios.size()) {
    found.trouble = "The time ran out before every shape had been tried (--time).";
  }
  return found;
}

}  // namespace heddle::probe
