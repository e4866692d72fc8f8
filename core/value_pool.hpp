// The arena that holds the compound values of one trace.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/decimal.hpp"
#include "heddle/detail/spec_state.hpp"
#include "heddle/value.hpp"

namespace heddle {

struct ValueHash {
  std::size_t operator()(Value value) const { return detail::mix(0, value.hash()); }
};

class ValuePool {
 public:
  Value integer(std::int64_t number) {
    const auto doubled = static_cast<std::uint64_t>(number) << 1U;
    return static_cast<std::int64_t>(doubled) >> 1 == number ? Value{doubled | 1U} : wide(number);
  }
  // Whether it needs no pool. Its hash then differs from that of every other such value.
  static bool is_inline(Value value) { return !value.is_boxed(); }

  Value word(std::uint64_t number);
  Value number(const Decimal& number);
  // The characters are followed by a NUL, so `text().data()` is a C string.
  Value text(std::string_view text);
  Value array(std::span<const Value> items);
  Value array(std::span<const std::int64_t> integers);
  // The names are texts, and differ.
  Value object(std::vector<std::pair<Value, Value>> fields);

  // Ends the life of every value, and keeps the memory.
  void clear();

 private:
  struct Block {
    std::unique_ptr<std::uint64_t[]> words;
    std::size_t size;
  };

  Value wide(std::int64_t number);
  Value characters(Value::Type type, std::string_view text);
  template <class ItemAt>
  Value items(Value::Type type, std::size_t count, ItemAt item_at);
  Value::Box* allocate(Value::Type type, std::size_t size, std::size_t payload_bytes);

  std::vector<Block> blocks_;
  std::size_t used_ = 0;  // Words of the last block.
};

}  // namespace heddle
