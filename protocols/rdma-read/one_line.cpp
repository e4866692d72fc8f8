// A payload of two words within one line.
#include "register.hpp"

namespace rdma_read {
namespace {

struct Halves {
  Payload first = 0;
  Payload second = 0;
  HEDDLE_FIELDS(first, second);
};

struct Unversioned {
  Ptr<Halves> object;

  explicit Unversioned(heddle::Setup& setup) : object{setup.place<Halves>("object")} {}

  Reply read(Remote& memory) const {
    const Halves copy = memory.wait(memory.get(object));
    return value_of(memory, copy.first, copy.second);
  }
};

// Even a READ that takes the line at once can come between the two stores.
struct LineFields : Unversioned {
  using Unversioned::Unversioned;

  void write(Remote& memory, Payload value) const {
    memory.cpu().store(object.field(&Halves::first), value, Order::release);
    memory.cpu().store(object.field(&Halves::second), value, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

struct LineStore : Unversioned {
  using Unversioned::Unversioned;

  void write(Remote& memory, Payload value) const {
    memory.cpu().store(object, {value, value}, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

struct LineVersion {
  struct Line {
    Word version = 0;
    Payload first = 0;
    Payload second = 0;
    HEDDLE_FIELDS(version, first, second);
  };

  Ptr<Line> object;
  Word version = 0;  // The writer's own.

  explicit LineVersion(heddle::Setup& setup) : object{setup.place<Line>("object")} {}

  void write(Remote& memory, Payload value) {
    memory.cpu().store(object.field(&Line::version), ++version, Order::release);
    memory.cpu().store(object.field(&Line::first), value, Order::release);
    memory.cpu().store(object.field(&Line::second), value, Order::release);
    memory.cpu().store(object.field(&Line::version), ++version, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }

  Reply read(Remote& memory) const {
    Line copy;
    memory.spin_until([&] {
      copy = memory.wait(memory.get(object));
      return !is_locked(copy.version);
    });
    return value_of(memory, copy.first, copy.second);
  }
};

HEDDLE_REGISTER(variant<LineFields>("line-fields", "Two fields of one line, stored one by one.",
                                    Needs::more_than_any_nic_gives));
HEDDLE_REGISTER(variant<LineStore>("line-store", "One atomic 16-byte store inside a line.",
                                   Needs::lines));
HEDDLE_REGISTER(variant<LineVersion>("line-version",
                                     "One line with a version in front, odd while writing.",
                                     Needs::lines));

}  // namespace
}  // namespace rdma_read
