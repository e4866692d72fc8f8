// From one rank's records to the events that the rules judge. Memory does not grow with their
// number.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <variant>
#include <vector>

#include "core/mpi/call.hpp"
#include "core/mpi/places.hpp"

namespace heddle::mpi {

// A receive or a probe has met its message, or a window has got its memory.
struct Resolved {
  std::uint64_t call;
  record::Outcome outcome;
};

// An atomic has taken effect. Only the stand-in for MPI knows when.
struct Landed {
  std::uint64_t call;
  bool has_written;
};

struct Unfollowed {
  std::string_view what;
  record::Unfollowed::Loss loss;
};

// A load, a store or a free is a Call too, of the `operand` bytes at `send`.
using Event =
    std::variant<std::monostate, Call, Resolved, Landed, record::Returned, record::Completed,
                 record::Alias, record::Ordered, record::Changed, Unfollowed>;

class Decoder {
 public:
  Decoder(std::int32_t rank, Places& places) : rank_{rank}, places_{places} {}

  // Returns false for a record that only describes later ones. A damaged one is an Error.
  bool read(std::uint32_t type, std::span<const std::byte> bytes, Event& event);
  // The rank starts again, and what has been described stays known.
  void restart() {
    calls_ = 0;
    overrun_ = {};
  }

  [[nodiscard]] const std::string& program() const { return program_; }
  // Unless a call has taken it.
  [[nodiscard]] const Counted<const Overrun>& overrun() const { return overrun_; }
  std::string line_at(std::int64_t address);

 private:
  struct Loaded {
    record::Module module;
    ModulePlaces* places;
  };
  class Bytes;

  void describe(std::uint32_t type, Bytes bytes);
  void add_datatype(Bytes& bytes);
  void add_shape(Bytes& bytes);
  Side side_of(const record::Side& given, std::int64_t members, Bytes& tail);
  Call call_of(const record::Called& called);
  Call call_of(const record::Touched& touched);
  [[nodiscard]] const Loaded* module_at(std::int64_t address) const;

  std::int32_t rank_;
  Places& places_;
  std::string program_;
  std::vector<Loaded> modules_;
  std::unordered_map<std::uint64_t, std::string> texts_;
  std::unordered_map<std::uint64_t, std::shared_ptr<const TypeMap>> types_;
  std::unordered_map<std::uint64_t, std::pair<std::shared_ptr<const Group>, std::int32_t>> groups_;
  std::vector<Counted<const Form>> forms_{record::Shape::slots};
  std::unordered_map<std::int64_t, Counted<const Form>> instructions_;
  Counted<const Overrun> overrun_;
  std::uint64_t calls_ = 0;
  std::int64_t last_time_ = 0;
};

}  // namespace heddle::mpi
