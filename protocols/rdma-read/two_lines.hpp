// An object with half of its payload in its first line, half in its last, and a word at each end.
#pragma once

#include <array>
#include <cstddef>

#include "register.hpp"

namespace rdma_read {

template <std::size_t bytes>
struct Object {
  struct Halves {
    Payload first = 0;
    std::array<Word, bytes / sizeof(Word) - 4> padding{};
    Payload second = 0;
    HEDDLE_FIELDS(first, second);
  };

  Word front = 0;
  Halves payload;
  Word rear = 0;
  HEDDLE_FIELDS(front, payload, rear);
};

class TwoLines {
 public:
  explicit TwoLines(heddle::Setup& setup) : is_long_{setup.settings().integer("bytes") != 128} {
    is_long_ ? place<Long>(setup) : place<Short>(setup);
  }

 protected:
  using Site = heddle::Site;

  struct Copy {
    Word front;
    Payload first;
    Payload second;
    Word rear;
  };

  void store_payload(Remote& memory, Payload value, Site site = Site::here()) const {
    memory.cpu().store(first_, value, {Order::release, heddle::Scope::system, site});
    memory.cpu().store(second_, value, {Order::release, heddle::Scope::system, site});
  }

  // One READ of the whole object.
  Copy read_all(Remote& memory, Site site = Site::here()) const {
    const auto read = [&](auto at) {
      const auto object = memory.wait(memory.get(at, site), site);
      return Copy{object.front, object.payload.first, object.payload.second, object.rear};
    };
    return is_long_ ? read(front_.as<Long>()) : read(front_.as<Short>());
  }

  // Calls `use` with the address of the payload, whose type depends on the object's length.
  template <class Use>
  Reply with_payload(Use use) const {
    return is_long_ ? use(first_.as<Long::Halves>()) : use(first_.as<Short::Halves>());
  }

  // Reads the whole object until it `is_whole`.
  template <class Test>
  Reply read_until(Remote& memory, Test is_whole, Site site = Site::here()) const {
    Copy copy{};
    memory.spin_until([&] { return is_whole(copy = read_all(memory, site)); }, site);
    return value_of(memory, copy.first, copy.second);
  }

  Ptr<Word> front_;
  Ptr<Word> rear_;
  Word version_ = 0;  // The writer's own.

 private:
  using Short = Object<128>;
  using Long = Object<4096>;

  template <class Shape>
  void place(heddle::Setup& setup) {
    const auto object = setup.place<Shape>("object");
    front_ = object.field(&Shape::front);
    first_ = object.field(&Shape::payload).field(&Shape::Halves::first);
    second_ = object.field(&Shape::payload).field(&Shape::Halves::second);
    rear_ = object.field(&Shape::rear);
  }

  bool is_long_;
  Ptr<Payload> first_;
  Ptr<Payload> second_;
};

// With a version in front that is odd while the payload is being written.
struct HeaderLocked : TwoLines {
  using TwoLines::TwoLines;

  void write(Remote& memory, Payload value) {
    memory.cpu().store(front_, ++version_, Order::release);
    store_payload(memory, value);
    memory.cpu().store(front_, ++version_, Order::release);
    memory.cpu().fence(Order::seq_cst);
  }
};

template <class Variant>
heddle::Protocol two_line_variant(const std::string& name, const std::string& summary,
                                  Needs needs) {
  return variant<Variant>(name, summary, needs)
      .parameter({"bytes",
                  "128",
                  "The object's length. A long one takes several packets, so it tears more often.",
                  {"128", "4096"}});
}

}  // namespace rdma_read
