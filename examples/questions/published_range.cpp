// Rank 0's processor publishes a range of two words, and the other ranks fetch it with one-sided
// READs. docs/examples/rdma-read.md asks on which NICs that is safe.
#include <cstdint>

#include <heddle/heddle.hpp>

namespace {

using heddle::Order;
using heddle::Remote;

// It lies within one 64-byte line. Every range that is published is empty: `low` equals `high`.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
  HEDDLE_FIELDS(low, high);
};

struct PublishedRange {
  explicit PublishedRange(heddle::Setup& setup)
      : range{setup.place<Range>("range")},
        version{setup.place<std::int64_t>("version")},
        is_versioned{setup.settings().text("reader") == "versioned"} {}

  void write(Remote& memory, std::int64_t value) {
    if (is_versioned) memory.cpu().store(version, ++own_version, Order::release);
    memory.cpu().store(range, {value, value}, Order::release);
    if (is_versioned) memory.cpu().store(version, ++own_version, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }

  std::int64_t read(Remote& memory) const {
    const Range copy = is_versioned ? read_between_versions(memory) : read_once(memory);
    return copy.low == copy.high ? copy.low : -1;  // Nobody writes -1.
  }

  Range read_once(Remote& memory) const { return memory.wait(memory.get(range)); }

  Range read_between_versions(Remote& memory) const {
    Range copy;
    memory.spin_until([&] {
      const auto before = memory.wait(memory.get(version));
      if (before % 2 == 1) return false;
      copy = read_once(memory);
      return memory.wait(memory.get(version)) == before;
    });
    return copy;
  }

  heddle::Ptr<Range> range;
  heddle::Ptr<std::int64_t> version;  // It is odd while the range is being written.
  bool is_versioned;
  std::int64_t own_version = 0;
};

HEDDLE_REGISTER(heddle::protocol<PublishedRange>(
                    "range", "A range that one rank writes and the others READ.",
                    heddle::operation<&PublishedRange::write>("write", {heddle::fresh_id()},
                                                              {.callers = heddle::Callers::first}),
                    heddle::operation<&PublishedRange::read>("read", {},
                                                             {.callers = heddle::Callers::others}))
                    .spec("register")
                    .preset("init", "0")
                    .parameter({"reader", "plain", "How it is read.", {"plain", "versioned"}})
                    .actors(2, 64)
                    .meant_for("rdma-word", "verbs"));

}  // namespace
